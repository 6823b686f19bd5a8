"""Users' text in a terminal. Unlike `excerpt`, this keeps its lines and its indentation."""

import re

import click

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spells out the codes that would move the cursor, recolour the screen or reverse the reading order."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def say(text: str, *, err: bool = False) -> None:
    click.echo(printable(text), err=err)
