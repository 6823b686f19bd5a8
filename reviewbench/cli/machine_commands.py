"""Commands that ask a model for help. They print counts, and nothing by arm, so they are no reveal."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewbench.cli.options import study_argument
from reviewbench.cli.paid_work import cap_option, describe_cost, end_early
from reviewbench.study import Study
from reviewbench.support.errors import UserError
from reviewbench.support.interruption import on_interruption
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.terminal import say

if TYPE_CHECKING:
    from reviewbench.machine.asking import AskingSummary
    from reviewbench.machine.questions import Inquiry


def _asking_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        cap_option("all machine help costs"),
        click.option("--jobs", "-j", type=click.IntRange(1, 64), default=1, show_default=True, help="Calls at once."),
        click.option("--dry-run", is_flag=True, help="Show how many calls would go where, at what cost. Send nothing."),
        study_argument,
    ):
        command = option(command)
    return command


@click.command()
@_asking_options
def assist(folder: Path, **options: Any) -> None:
    """Have a model propose merges and reference matches, and restate claims. People still confirm."""
    from reviewbench.domain.protocol.machine_settings import Task
    from reviewbench.machine.assisting import plan_assistance
    from reviewbench.machine.restating import apply_restatements

    inquiry = plan_assistance(Study.open(folder).store)
    if (outcome := _ask(inquiry, **options)) is None:
        return
    restated = apply_restatements(inquiry)
    if outcome.answered or restated.findings:
        say(
            f"Findings proposed for a merge: {outcome.affected[Task.MERGE]:,}. "
            f"Suggested for a reference: {outcome.affected[Task.REFERENCES]:,}. Restated: {restated.findings:,}."
        )
    if restated.cases_left:
        cases = counted(restated.cases_left, "case")
        say(f"Not restated: {cases}, where people have begun or a claim has no restatement yet.")
    _conclude(inquiry, outcome, f"reviewbench assist {folder}")


@click.command()
@_asking_options
def judge(folder: Path, **options: Any) -> None:
    """Have a model rate the blind cards, and the rubric. The report audits it; it decides nothing."""
    from reviewbench.machine.judging import plan_judging

    inquiry = plan_judging(Study.open(folder).store)
    if outcome := _ask(inquiry, **options):
        _conclude(inquiry, outcome, f"reviewbench judge {folder}")


def _ask(inquiry: "Inquiry", *, dry_run: bool, jobs: int, cap: float | None) -> "AskingSummary | None":
    """None for a dry run."""
    from reviewbench.machine.asking import Asker, AskingSummary
    from reviewbench.machine.inquiry_preview import preview

    asker = Asker(inquiry, jobs=jobs, cap=cap)
    if dry_run:
        for line in preview(inquiry):
            say(line)
        try:
            asker.check()
        except UserError as error:
            say(f"Not ready. {error}")
        say("Nothing was sent or recorded.")
        return None
    if not inquiry.questions:
        say("Nothing to ask: the model has answered all that it may help with.")
        return AskingSummary()
    progress = click.progressbar(length=len(inquiry.questions), label="Asking", show_pos=True, file=sys.stderr)
    with on_interruption(asker.interrupt), progress as bar:
        return asker.run(bar.update)


def _conclude(inquiry: "Inquiry", outcome: "AskingSummary", command: str) -> None:
    if outcome.answered or outcome.failures:
        cost = describe_cost(outcome.cost_usd, is_partial=bool(outcome.unpriced))
        causes = ", ".join(f"{number:,} {cause}" for cause, number in outcome.failures.most_common())
        say(f"Answers: {outcome.answered.total():,}. Failures: {causes or 0}. Cost: {cost}.")
    left = len(inquiry.questions) - outcome.answered.total()
    resume = f"{counted(left, 'question')} left. To go on: {command}"
    if outcome.stop:
        end_early(outcome.stop, resume)
    if left and not outcome.answered:
        raise UserError(f"No call gave an answer. {resume}")
    if left:
        say(resume)


COMMANDS = [assist, judge]
