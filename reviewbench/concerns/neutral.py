"""Gives every claim the same plain form."""


def neutral_text(text: str) -> str:
    return text.strip()
