"""Navigation by role."""
