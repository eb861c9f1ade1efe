"""A release is decided by a policy's rules, and stands on all the evidence."""
