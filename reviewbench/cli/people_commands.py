"""Commands for rating: links, progress and the audit log."""

from pathlib import Path

import click

from reviewbench.cli.options import json_option, study_argument
from reviewbench.domain.vocabulary import Verdict
from reviewbench.study import Study
from reviewbench.support import limits
from reviewbench.support.writing.phrases import counted, excerpt, joined


@click.command()
@study_argument
@click.argument("name")
@click.option("--lead", is_flag=True, help="Let them manage the study and reveal its results.")
@click.option(
    "--days",
    type=click.FloatRange(0, limits.MOST_LINK_DAYS, min_open=True),
    default=limits.LINK_DAYS,
    show_default=True,
    help="How long the link works.",
)
def invite(folder: Path, name: str, lead: bool, days: float) -> None:
    """Print a personal link. It replaces that person's earlier one."""
    click.echo(Study.open(folder).invite(name, lead=lead, days=days))


@click.command()
@study_argument
@click.argument("name")
def revoke(folder: Path, name: str) -> None:
    """End a person's access at once. Their ratings stay."""
    Study.open(folder, as_stored=True).revoke(name)
    click.echo(f"Revoked the link of {name}.")


@click.command()
@study_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show progress and the next step. Nothing is by arm."""
    state = Study.open(folder).status()
    if as_json:
        click.echo(state.model_dump_json(indent=2))
        return
    candidates = f"{counted(state.candidates_to_confirm, 'candidate')} for a lead to confirm under Known defects"
    by_verdict = dict(state.verdicts)
    no_claims = by_verdict.pop(Verdict.NOT_A_CLAIM, 0)
    verdicts = ", ".join(f"{number:,} {verdict}" for verdict, number in by_verdict.items())
    besides = f"; {no_claims:,} not a claim" if no_claims else ""
    lines = {
        "Cases": f"{state.cases:,} ({state.cases_to_match:,} to match)",
        **({"Defects": candidates} if state.candidates_to_confirm else {}),
        "Runs": f"{state.runs:,} ({state.runs_to_make:,} to make)",
        "Findings": f"{state.findings:,} ({state.findings_to_deduplicate:,} to deduplicate)",
        "Concerns": f"{state.concerns:,} ({verdicts}){besides}",
        "Ratings": f"{state.ratings:,} ({state.ratings_needed:,} needed, {state.tiebreaks_needed:,} to break ties)",
    }
    for label, line in lines.items():
        click.echo(f"{label:<10}{line}")
    for person in state.people:
        line = f"{person.name}: {counted(person.ratings, 'rating')}; link: {person.access}"
        if pages := state.waiting_for.get(person.name):
            line += f"; has work under {joined([page.title() for page in pages])}"
        click.echo(f"{'':<10}{line}")
    click.echo(f"\nNext: {state.next_step}\n  {state.next_command}")
    if state.other_command:
        click.echo(f"  {state.other_command}")


@click.command()
@study_argument
def close(folder: Path) -> None:
    """Close as unresolved the concerns that nobody is left to rate."""
    click.echo(f"Closed {counted(Study.open(folder).close_stuck(), 'concern')} as unresolved.")


@click.command()
@study_argument
def log(folder: Path) -> None:
    """Print the audit log, oldest first. Nothing is by arm."""
    for entry in reversed(Study.open(folder).log()):
        marked = " (after a reveal)" if entry.after_reveal else ""
        click.echo(f"{entry.time}  {entry.who}: {entry.what}{marked}  {excerpt(entry.detail, 300)}".rstrip())


COMMANDS = [invite, revoke, status, close, log]
