"""Plans to evidence."""
