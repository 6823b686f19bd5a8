"""People confirm merges, and match concerns to references."""
