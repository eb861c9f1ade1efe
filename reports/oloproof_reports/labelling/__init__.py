"""What labellers work in: an offline page, or a spreadsheet."""
