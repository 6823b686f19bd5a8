"""Which claims may be one concern."""
