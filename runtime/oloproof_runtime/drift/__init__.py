"""Notices when a hosted model changes: sampling probes, testing their answers, and keeping the baseline."""
