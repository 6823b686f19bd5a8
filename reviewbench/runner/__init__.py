"""Arms, and the schedule that runs them."""
