"""Blind cards: dealing them, and saving the answers."""
