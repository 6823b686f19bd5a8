"""Regroups, splits and restates what was proposed."""
