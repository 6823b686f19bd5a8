"""What the stored history amounts to now."""
