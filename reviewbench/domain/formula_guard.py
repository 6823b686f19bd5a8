"""Keeps a spreadsheet from running a cell's text as a formula."""

ESCAPED_COLUMN = "escaped"
"""In a private export, lists the row's columns that were guarded. A claim may itself begin with an apostrophe, so
import removes one only where this says so."""

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def guard(text: str) -> str:
    runs = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if runs else text


def unguard(text: str) -> str:
    return text.removeprefix("'")
