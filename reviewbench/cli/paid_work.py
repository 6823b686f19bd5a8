"""What the commands that call reviewers and models share: options, progress, interruption, and saying how it went."""

import math
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NoReturn

import click

from reviewbench.domain.vocabulary import RunStatus
from reviewbench.study import Study
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Failure, Stop
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.terminal import printable, say

if TYPE_CHECKING:
    from reviewbench.runner.dispatch.recording import RunSummary
    from reviewbench.runner.run_plan import Plan

_INTERRUPTED = 130

jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    help="Reviews at once. More than one blurs times.",
)
arms_option = click.option("--arm", "arms", metavar="ARM", multiple=True, help="Only this arm.")
cases_option = click.option("--case", "cases", metavar="CASE", multiple=True, help="Only this case.")


def cap_option(covered: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def checked(_context: click.Context, _option: click.Parameter, cap: float | None) -> float | None:
        # No cost is greater than NaN, so that cap would never stop anything.
        if cap is not None and math.isnan(cap):
            raise click.BadParameter("give a number of dollars.")
        return cap

    help_text = f"Stop before {covered} more than this."
    return click.option("--cap", type=click.FloatRange(0), callback=checked, metavar="USD", help=help_text)


def carry_out(study: Study, plan: "Plan", jobs: int, cap: float | None, *, again: str, err: bool = False) -> None:
    """Do a plan's runs and say how they went. If the runner stops early, so does the command."""
    total = len(plan.slots)
    with click.progressbar(length=total, label="Reviewing", show_pos=True, file=sys.stderr) as bar:
        outcome = study.carry_out(plan, jobs, cap, lambda remaining: bar.update(total - remaining - bar.pos))
    for line in _describe_runs(outcome):
        say(line, err=err)
    if outcome.stop:
        resume = f"{counted(outcome.remaining, 'run')} left. To go on: {again}"
        end_early(outcome.stop, resume, remark="This does not count against the arm. ", err=err)


def _describe_runs(outcome: "RunSummary") -> Iterator[str]:
    from reviewbench.intake.outputs.review import describe_left_out

    statuses = ", ".join(f"{outcome.statuses[status]:,} {status}" for status in RunStatus if outcome.statuses[status])
    if statuses:
        cost = describe_cost(outcome.cost_usd, is_partial=bool(outcome.unpriced))
        yield f"Runs: {statuses}. Findings: {outcome.findings:,}. Cost: {cost}."
    yield from describe_left_out(outcome.left_out)
    yield from (f"For example, {text}" for text in outcome.problems.values())


def describe_cost(known_usd: float, *, is_partial: bool) -> str:
    if not is_partial:
        return f"${known_usd:,.4f}"
    return f"at least ${known_usd:,.4f}" if known_usd else "unknown"


def end_early(stop: Failure, resume: str, *, remark: str = "", err: bool = False) -> NoReturn:
    if stop.cause == Stop.INTERRUPTED:
        say(f"Interrupted, with {resume}", err=err)
        sys.exit(_INTERRUPTED)
    raise UserError(printable(f"{stop.as_stop()} {remark}{resume}"))
