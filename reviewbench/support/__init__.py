"""Plumbing that every layer shares: git, HTTP, files and phrases, one of each."""
