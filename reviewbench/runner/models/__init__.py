"""Sends a prompt to a served model, and gets its text, usage and cost."""
