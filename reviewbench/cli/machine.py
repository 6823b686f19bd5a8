"""Commands that ask a model for help, and quick scores that need no raters."""

import click

COMMANDS: list[click.Command] = []
