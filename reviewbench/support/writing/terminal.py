"""Users' text in a terminal."""

import re

import click

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spells out the codes that would move the cursor, recolour the screen or reverse the reading order."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """For a table's cell, with a space for each such code, line break and tab."""
    return re.sub(rf"[\t\n]|{_CONTROLS.pattern}", " ", text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)
