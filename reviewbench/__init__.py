"""Blinded comparison of AI code reviewers."""
