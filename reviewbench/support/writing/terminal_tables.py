"""Draws tables and styled text in a terminal."""

import re
import sys
from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

from reviewbench.support.writing.terminal import one_line

_PIPED_WIDTH = 120


def table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]], justify: JustifyMethod = "left") -> Table:
    """A string is never read as markup."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        grid.add_column(Text(one_line(heading)), overflow="fold", justify=justify)
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else Text(one_line(cell)) for cell in row))
    return grid


def show(*parts: RenderableType) -> None:
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH, highlight=False)
    with console.capture() as drawn:
        console.print(*parts, sep="\n")
    click.echo(re.sub(r" +$", "", drawn.get(), flags=re.MULTILINE), nl=False)
