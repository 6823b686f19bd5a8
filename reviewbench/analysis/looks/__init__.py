"""Interim looks: stopping early without a reveal, and within the error rate."""
