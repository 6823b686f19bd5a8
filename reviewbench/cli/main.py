"""The `reviewbench` command."""

import atexit
import gc
import io
import sys
from typing import Any

import click

from reviewbench.cli import (
    check_command,
    collect_commands,
    import_commands,
    machine_commands,
    mining_command,
    people_commands,
    planning_commands,
    result_commands,
    serve_commands,
    setup_commands,
    smoke_command,
)
from reviewbench.support.doors import Door, entering
from reviewbench.support.errors import UserError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which a study uses them."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with entering(Door.COMMAND_LINE):
                return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            # Click ends quietly when its output is piped to a command that has seen enough.
            raise
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="reviewbench")
def commands() -> None:
    """Find out which AI code reviewer to trust, with blinded human ratings.

    New here? Run `reviewbench demo`.
    """


for module in (
    setup_commands,
    collect_commands,
    mining_command,
    import_commands,
    serve_commands,
    people_commands,
    result_commands,
    smoke_command,
    check_command,
    planning_commands,
    machine_commands,
):
    for command in module.COMMANDS:
        commands.add_command(command)


def main() -> None:
    # Loading the libraries makes many lasting objects, which the collector would otherwise scan over and over,
    # and once more on the way out.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # On Windows, redirected output would otherwise use a code page that cannot hold every finding.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    commands(prog_name="reviewbench")
