"""Whether an answer holds what its case expects."""
