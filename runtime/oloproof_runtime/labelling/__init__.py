"""Labels: what is shown to labellers, and how their answers are kept and counted."""
