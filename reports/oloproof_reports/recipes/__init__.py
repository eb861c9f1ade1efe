"""The recipe check judges a way of training across its seeds."""
