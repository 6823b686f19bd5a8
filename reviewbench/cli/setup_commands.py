"""Commands that start a study and look after it."""

from pathlib import Path
from typing import Any

import click

from reviewbench.cli.options import PATH, study_argument
from reviewbench.runner.presets.catalogue import PRESETS
from reviewbench.study import Study
from reviewbench.support.writing.terminal import say


@click.command()
@study_argument
@click.option("--raters", type=click.IntRange(1, 100), default=2, show_default=True, help="Ratings for each concern.")
def init(folder: Path, raters: int) -> None:
    """Start a study: a folder with a commented study.toml."""
    Study.create(folder, raters)
    click.echo(
        f"Started a study in {folder}. Next, either:\n"
        "  - freeze your last changes, and add two reviewers or more:\n"
        f"      reviewbench case {folder} --repo DIR --last 30\n"
        f"      reviewbench arm {folder} NAME --preset PRESET\n"
        "  - or import findings that you already have:\n"
        f"      reviewbench import {folder} findings.csv"
    )


@click.command(epilog=f"The presets are: {', '.join(PRESETS)}.")
@study_argument
@click.argument("name")
@click.option("--preset", metavar="PRESET", required=True, help="A model's server, an agent, a bot or a linter.")
@click.option("--baseline", is_flag=True, help="The others are compared with it. Default: the first arm.")
@click.option("--model", metavar="NAME", help="For a server or an agent: the model to ask for.")
@click.option("--base-url", metavar="URL", help="For a server: its address, if not the usual one.")
@click.option("--api-url", metavar="URL", help="For a bot: GitHub's API, if it does not follow from the cases.")
@click.option("--api-key-env", metavar="NAME", help="The variable that holds the key, if not the usual one.")
@click.option("--prices", type=(float, float), metavar="INPUT OUTPUT", help="US dollars for a million tokens.")
@click.option("--rules", metavar="RULES", multiple=True, help="For a linter: what to check, in its own terms.")
def arm(folder: Path, name: str, preset: str, prices: tuple[float, float] | None, **options: Any) -> None:
    """Add an arm to study.toml."""
    priced = {"input": prices[0], "output": prices[1]} if prices else None
    notes = Study.open(folder).add_arm(name, preset, prices=priced, **options)
    for line in (f"Added arm '{name}' to study.toml.", *notes, f"To try it: reviewbench run {folder} --trial"):
        say(line)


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


COMMANDS = [init, arm, amend, backup, restore]
