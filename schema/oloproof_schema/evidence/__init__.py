"""What the runtime stores and the reports read."""
