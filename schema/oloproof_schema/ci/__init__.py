"""This package defines what the workflows keep from one run to the next."""
