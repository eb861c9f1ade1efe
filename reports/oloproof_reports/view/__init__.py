"""The view model: evidence arranged as pages of blocks, with no markup. Every format is drawn from it."""
