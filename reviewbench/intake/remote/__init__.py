"""Requests to outside services."""
