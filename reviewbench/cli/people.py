"""Commands for rating: links, the server and progress."""

import click

COMMANDS: list[click.Command] = []
