"""Records into the store: all of a batch or none of it, and nothing twice."""
