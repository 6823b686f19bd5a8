"""Freezes changes as cases."""
