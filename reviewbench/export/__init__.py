"""Sanitized and private tables, and the HTML report."""
