"""Asks a model to propose, restate and judge. What it says is kept apart, and never counts as a person's."""
