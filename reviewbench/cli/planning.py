"""Commands that size a study and stop it early."""

import click

COMMANDS: list[click.Command] = []
