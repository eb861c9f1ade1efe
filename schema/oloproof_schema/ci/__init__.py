"""What the workflows keep from one run to the next."""
