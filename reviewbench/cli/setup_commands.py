"""Commands that start a study and look after it."""

from pathlib import Path

import click

from reviewbench.cli.options import PATH, study_argument
from reviewbench.study import Study


@click.command()
@study_argument
@click.option("--raters", type=click.IntRange(1, 100), default=2, show_default=True, help="Ratings for each concern.")
def init(folder: Path, raters: int) -> None:
    """Start a study: a folder with a commented study.toml."""
    from reviewbench.store.study_folder import PROTOCOL_FILE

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

    with Study.open(folder).store.write() as connection:
        changed = give_reason(connection, reason)
    click.echo(f"Recorded the reason for changing {', '.join(changed)}.")


@click.command()
@study_argument
@click.argument("target", metavar="[FILE]", type=PATH, required=False)
def backup(folder: Path, target: Path | None) -> None:
    """Copy the whole study into one file, while raters work.

    Without a FILE, it goes in the study's backups folder. Whoever can read it can unblind the study.
    """
    click.echo(f"Backed up to {Study.open(folder, as_stored=True).backup(target)}")


@click.command()
@click.argument("source", metavar="FILE", type=PATH)
@study_argument
def restore(source: Path, folder: Path) -> None:
    """Make a new study folder from a backup."""

    Study.restore(source, folder)
    click.echo(f"Restored to {folder}. Next: reviewbench status {folder}")


COMMANDS = [init, amend, backup, restore]
