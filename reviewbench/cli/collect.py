"""Commands that freeze cases and run arms."""

import click

COMMANDS: list[click.Command] = []
