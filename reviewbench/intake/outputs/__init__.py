"""Reads what reviewers and linters print."""
