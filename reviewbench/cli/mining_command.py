"""The command that proposes known defects from a repository's history."""

import json
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewbench.cli.options import PATH, json_option, study_argument
from reviewbench.domain.vocabulary import Confidence
from reviewbench.study import Study
from reviewbench.support import limits
from reviewbench.support.writing.phrases import counted, joined
from reviewbench.support.writing.terminal import say

if TYPE_CHECKING:
    from reviewbench.mining.history_mining import Mined


@click.command()
@study_argument
@click.option("--repo", type=PATH, metavar="DIR", required=True, help="A git repository with its whole history.")
@click.option(
    "--last",
    type=click.IntRange(1),
    default=limits.MINED_COMMITS,
    metavar="N",
    help=f"Look for fixes among the last N commits of the branch that is checked out. Default: {limits.MINED_COMMITS}.",
)
@click.option("--accept-stated", is_flag=True, help="Accept, unread, the defects whose fix names the change at fault.")
@json_option
def mine(folder: Path, repo: Path, last: int, accept_stated: bool, as_json: bool) -> None:
    """Propose known defects from a repository's fixes. It is safe to stop, and to start again."""
    study = Study.open(folder)
    with ExitStack() as stack:
        bars: list[Any] = []

        def show_progress(done: int, total: int) -> None:
            if not bars:
                bar = click.progressbar(length=total, label="Tracing fixes", show_pos=True, file=sys.stderr)
                bars.append(stack.enter_context(bar))
            bars[0].update(done - bars[0].pos)

        mined = study.mine(repo, last, accept_stated=accept_stated, on_progress=show_progress)
    for note in mined.notes:
        say(note, err=as_json)
    if as_json:
        click.echo(json.dumps([candidate.model_dump(mode="json") for candidate in mined.candidates], indent=2))
        return
    say(_summary(mined))
    if mined.accepted:
        say(f"Accepted {counted(mined.accepted, 'stated defect')}.")
    if mined.waiting:
        say(f"Next: reviewbench serve {folder}, and confirm {counted(mined.waiting, 'candidate')} under Known defects.")
    elif mined.accepted:
        say(f"Next: {study.status().next_command}")
    elif not mined.candidates and mined.commits == last:
        say("To look further back, give a larger --last.")


def _summary(mined: "Mined") -> str:
    found = f"Found {counted(mined.fixes, 'possible fix', 'possible fixes')} in {counted(mined.commits, 'commit')}"
    if not mined.candidates:
        return f"{found}, and no defect to propose."
    levels = Counter(candidate.confidence for candidate in mined.candidates)
    traced = len({candidate.fix for candidate in mined.candidates})
    kinds = joined([f"{levels[level]:,} {level}" for level in Confidence if levels[level]])
    return f"{found}, and traced {traced:,} to earlier changes.\nCandidates: {kinds}. New: {mined.new:,}."


COMMANDS = [mine]
