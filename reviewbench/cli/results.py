"""Commands that show results by arm. Each is a logged reveal."""

import click

COMMANDS: list[click.Command] = []
