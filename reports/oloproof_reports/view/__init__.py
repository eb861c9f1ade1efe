"""The view model arranges evidence as pages of blocks, with no markup. Every format is drawn from it."""
