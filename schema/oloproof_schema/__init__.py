"""Every format that Oloproof reads or writes: specs, plans, evidence and data files."""
