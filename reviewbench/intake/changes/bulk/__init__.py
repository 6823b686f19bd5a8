"""Freezes many changes at once: from a branch's history, or from GitHub's pull requests."""
