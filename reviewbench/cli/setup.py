"""Commands that start a study and look after its protocol."""

from pathlib import Path

import click

from reviewbench.cli.options import open_study, study_argument


@click.command()
@study_argument
@click.option("--raters", type=click.IntRange(1, 100), default=2, show_default=True, help="Ratings for each concern.")
def init(folder: Path, raters: int) -> None:
    """Start a study: a folder with a commented study.toml."""
    from reviewbench.store.study import PROTOCOL_FILE, Study

    Study.create(folder, raters)
    click.echo(
        f"Started a study in {folder}. Next, either:\n"
        f"  - name your arms in {folder / PROTOCOL_FILE}, and freeze a change:\n"
        f"      reviewbench case {folder} --repo DIR --base REV --head REV\n"
        "  - or import findings that you already have:\n"
        f"      reviewbench import {folder} findings.csv"
    )


@click.command()
@study_argument
@click.argument("reason")
def amend(folder: Path, reason: str) -> None:
    """Give the reason for the latest change to study.toml."""
    from reviewbench.store.amendments import give_reason

    with open_study(folder).write() as connection:
        changed = give_reason(connection, reason)
    click.echo(f"Recorded the reason for changing {', '.join(changed)}.")


COMMANDS = [init, amend]
