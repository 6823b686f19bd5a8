"""Commands that bring findings in and group them."""

import json
from pathlib import Path

import click

from reviewbench.cli.options import PATH, json_option, lead_option, study_argument
from reviewbench.domain.vocabulary import Silence
from reviewbench.study import Study
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.terminal import say

KINDS = ("cases", "references", "runs", "findings", "matches", "ratings")


@click.command("import")
@study_argument
@click.argument("source", metavar="FOLDER|FILE", type=PATH)
@click.option("--as", "kind", type=click.Choice(KINDS, case_sensitive=False), help="The kind of table that FILE is.")
@click.option(
    "--silence",
    type=click.Choice(Silence, case_sensitive=False),
    help="Where an arm has no finding and no run on a case: it found nothing (clean), or did not run (missing).",
)
@click.option("--arm", help="FILE is one run's output (SARIF, rdjson or saved comments), from this arm.")
@click.option("--case", help="The case that the output is about.")
@click.option("--repetition", type=click.IntRange(1, 2**31 - 1), default=1, show_default=True, help="The output's run.")
@click.option("--author", metavar="LOGIN", help="Whose comments to take, where the file holds several people's.")
def import_(
    folder: Path,
    source: Path,
    kind: str | None,
    silence: Silence | None,
    arm: str | None,
    case: str | None,
    repetition: int,
    author: str | None,
) -> None:
    """Import tables (CSV, TSV, JSON, JSON Lines or xlsx), a private export, or one tool's output.

    From a FOLDER, each table that is named after its kind is read, all in one transaction. Importing the same rows
    again changes nothing.
    """
    study = Study.open(folder)
    if arm and case and not kind:
        imported = study.import_output(source, arm=arm, case=case, repetition=repetition, author=author)
    elif arm or case or author:
        raise UserError("A tool's output needs both --arm and --case, and no --as.")
    else:
        imported = study.import_tables(source, kind=kind, silence=silence)
    for note in imported.notes:
        say(note)
    click.echo(
        f"Imported {imported.describe()}." if imported.added else "Nothing new: the study already has all of it."
    )
    if imported.added["findings"]:
        click.echo(f"Next: reviewbench {'dedup' if study.store.protocol.rubric is None else 'status'} {folder}")


@click.command("take-back")
@study_argument
@click.argument("number", type=int, required=False)
@click.option("--yes", is_flag=True, help="Do not ask first.")
def take_back(folder: Path, number: int | None, yes: bool) -> None:
    """Remove all that import NUMBER added, if nobody has worked on it or seen its results.

    Without a NUMBER, list the imports.
    """
    from reviewbench.intake.batch import describe_counts

    study = Study.open(folder)
    if number is None:
        for line in [past.describe() for past in study.imports()] or ["The study has no import to take back."]:
            say(line)
        return
    if not yes:
        say(study.take_back(number, preview=True).describe())
        click.confirm("Remove all of this from the study? Only importing it again brings it back", abort=True)
    click.echo(f"Took back import {number}: {describe_counts(study.take_back(number).added)}.")


@click.command("left-out")
@study_argument
@click.option("--arm", "arms", multiple=True, help="Only this arm. May be repeated.")
@click.option("--case", "cases", multiple=True, help="Only this case. May be repeated.")
@lead_option
@json_option
def left_out(folder: Path, arms: tuple[str, ...], cases: tuple[str, ...], lead: str | None, as_json: bool) -> None:
    """Show the passages of reviews that were not taken as findings. This is logged as a reveal."""
    passages = Study.open(folder, lead).left_out(arms=arms, cases=cases)
    if as_json:
        click.echo(json.dumps([passage.model_dump() for passage in passages], indent=2))
        return
    for passage in passages:
        say(f"{passage.arm} on {passage.case}, repetition {passage.repetition}: {passage.reason}")
        for line in [*passage.text.splitlines(), ""]:
            say(f"    {line}".rstrip())
    click.echo(f"{counted(len(passages), 'passage')} left out.")


@click.command()
@study_argument
@click.argument("earlier", type=PATH)
def reuse(folder: Path, earlier: Path) -> None:
    """Reuse an EARLIER study's concerns and verdicts on the same cases.

    Then only new claims need rating, and old ones only matching. Do it before `dedup`. A study with no cases takes
    the earlier one's cases and references too.
    """
    from reviewbench.intake import reuse

    result = reuse.reuse(Study.open(folder).store, Study.open(earlier).store)
    for note in result.notes:
        say(note)
    taken = f", and took {counted(result.cases, 'case')}" if result.cases else ""
    click.echo(f"Reused {counted(result.concerns, 'concern')}{taken}. Next: reviewbench status {folder}")


@click.command()
@study_argument
def dedup(folder: Path) -> None:
    """Give new findings neutral wording, and propose concerns within each case."""
    study = Study.open(folder)
    if run_dedup(study):
        say(f"Next: {study.status().next_command}")


def run_dedup(study: Study) -> bool:
    """Deduplicate, say what came of it, and return whether anything was new."""
    result = study.dedup(parallel=True)
    if not result.findings:
        click.echo(f"No new findings. To see the next step: reviewbench status {study.folder}")
        return False
    click.echo(
        f"Deduplicated {counted(result.findings, 'finding')}. The study has {counted(result.concerns, 'concern')}, "
        f"with {counted(result.proposed, 'proposed merge')} for raters to confirm."
    )
    return True


COMMANDS = [import_, take_back, left_out, reuse, dedup]
