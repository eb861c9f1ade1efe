"""From scores to intervals, decisions and a verdict."""
