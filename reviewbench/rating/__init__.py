"""People, the queue, blind cards and ratings."""
