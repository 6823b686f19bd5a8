"""Neutral wording, proposals, merges and splits."""
