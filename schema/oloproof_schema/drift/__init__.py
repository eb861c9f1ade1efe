"""The drift check notices when a hosted model changes."""
