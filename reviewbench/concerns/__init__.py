"""Deduplication: proposed concerns, and the edits that people make to them."""
