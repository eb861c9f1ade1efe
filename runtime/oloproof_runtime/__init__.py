"""The runtime executes plans into evidence."""
