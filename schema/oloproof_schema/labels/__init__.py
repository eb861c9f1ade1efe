"""The labels check shows whether a transform or a judge can be trusted."""
