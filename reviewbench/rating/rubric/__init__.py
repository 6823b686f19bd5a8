"""People score whole reviews."""
