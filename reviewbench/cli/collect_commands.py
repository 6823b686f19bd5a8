"""Commands that freeze cases and run arms."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reviewbench.cli.options import PATH, study_argument
from reviewbench.cli.paid_work import arms_option, cap_option, carry_out, cases_option, describe_cost, jobs_option
from reviewbench.domain.vocabulary import Split
from reviewbench.study import Study
from reviewbench.support.errors import UserError
from reviewbench.support.limits import LINES_IN_A_BULK_CASE
from reviewbench.support.writing.phrases import counted, excerpt, joined
from reviewbench.support.writing.terminal import say

if TYPE_CHECKING:
    from reviewbench.runner.presets.arm_trials import ArmTrial

_SHOWN_CHARACTERS = 300
_COUNT = click.IntRange(1)
_DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@study_argument
@click.option("--repo", type=PATH, metavar="DIR", help="A git repository.")
@click.option("--prs", metavar="OWNER/NAME", help="A GitHub repository, whose pull requests become cases.")
@click.option("--last", type=_COUNT, metavar="N", help="The last N merged changes, or with --prs pull requests.")
@click.option("--sample", type=_COUNT, metavar="N", help="A random N of them, in place of the last.")
@click.option("--seed", type=int, help="Fixes the sample. Default: the study's seed.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Only changes from this day on.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Only changes up to and including this day.")
@click.option("--path", metavar="PATTERN", multiple=True, help="Only changes that touch such a file.")
@click.option("--max-lines", type=_COUNT, metavar="N", help=f"Skip larger changes. Default: {LINES_IN_A_BULK_CASE}.")
@click.option("--keep-all", is_flag=True, default=None, help="Keep bots', lock-file, generated and large changes too.")
@click.option("--reviewed-by", metavar="LOGIN", multiple=True, help="With --prs: only what each such bot reviewed.")
@click.option("--base", metavar="REV", help="What is merged into. With --repo --last, default: the current branch.")
@click.option("--head", metavar="REV", help="The change's last commit.")
@click.option("--patch", type=PATH, metavar="FILE", help="A patch. With --repo and --base, it is applied there.")
@click.option("--pr", metavar="URL", help="A GitHub pull request. With --repo, its commits are read from that clone.")
@click.option("--fixtures", type=PATH, metavar="DIR", help='JSON files shaped {"id", "diff", "expected_flags"}.')
@click.option("--prompt", type=PATH, metavar="FILE|DIR", help="A plain prompt with no diff, or a folder of them.")
@click.option("--id", metavar="CASE", help="The case's name.")
@click.option("--title", help="The case's title.")
@click.option("--kind", help="A kind of case that figures are broken down by, such as contract.")
@click.option("--url", help="The change's pull request, for github arms and for links to its files.")
@click.option("--family", help="A name that related cases share.")
@click.option("--split", type=click.Choice(Split, case_sensitive=False), help="A family is wholly one or the other.")
@click.option("--clean", is_flag=True, default=None, help="The change is known to have no defect.")
@click.option("--context", type=PATH, metavar="FILE", multiple=True, help="A description of the change, for arms.")
@click.option("--contract", type=PATH, metavar="FILE", multiple=True, help="What the change must do.")
@click.option("--policy", type=PATH, metavar="FILE", multiple=True, help="The project's review policy.")
@click.option("--prior-comments", type=PATH, metavar="FILE", multiple=True, help="Comments already on the change.")
@click.option("--reproduce", metavar="COMMAND", help="Shows the known defect. Only for matching.")
@click.option("--acceptable", metavar="TEXT", help="Which findings catch the known defect. Only for matching.")
@click.option("--irrelevant", metavar="TEXT", help="Which findings do not. Only for matching.")
@click.option("--gold-review", type=PATH, metavar="FILE", help="A model answer, for the rubric. No arm sees it.")
@click.option("--answer-key", type=PATH, metavar="FILE", help="A right answer's fields, as JSON. No arm sees it.")
@click.option("--api-url", metavar="URL", help="GitHub's API, where it does not follow from --pr or --prs.")
@click.option("--token-env", metavar="NAME", help="The variable that holds the GitHub token.")
def case(folder: Path, **options: Any) -> None:
    """Freeze cases: from git, GitHub, a patch, fixtures or a plain prompt."""
    study, wanted = Study.open(folder), options["last"] or options["sample"] or 0
    is_quiet = not (wanted and sys.stderr.isatty())
    with click.progressbar(length=wanted, label="Freezing", show_pos=True, file=sys.stderr, hidden=is_quiet) as bar:
        frozen = study.add_cases(on_progress=lambda found: bar.update(found - bar.pos), **options)
    for note in frozen.notes:
        say(note)
    what = f"case '{frozen.cases[0]}'" if len(frozen.cases) == 1 else counted(len(frozen.cases), "case")
    if 0 < frozen.added["cases"] < len(frozen.cases):
        what = counted(frozen.added["cases"], "new case")
    references = f" and {counted(frozen.added['references'], 'reference')}" if frozen.added["references"] else ""
    say(f"Froze {what}{references}." if frozen.added else f"Nothing new: the study already has {what}.")
    say(f"Next: {study.status().next_command}")


@click.command()
@study_argument
@click.option("--dry-run", is_flag=True, help="Show what would be sent, where, and at what cost. Send nothing.")
@click.option("--trial", is_flag=True, help="Try each arm once on a built-in change. Store nothing.")
@jobs_option
@cap_option("the study's runs cost")
@arms_option
@cases_option
def run(
    folder: Path, dry_run: bool, trial: bool, jobs: int, cap: float | None, arms: tuple[str], cases: tuple[str]
) -> None:
    """Do every run that the protocol still lacks. It is safe to stop, and to start again."""
    from reviewbench.runner.run_preview import preview

    study = Study.open(folder)
    if trial:
        if dry_run or cases:
            raise UserError("A trial really sends its built-in change, so it takes neither --dry-run nor --case.")
        trials = study.trial(arms=arms, cap=cap, on_tried=lambda tried: say("\n".join(_describe_trial(tried))))
        say("Nothing was stored.")
        if failed := [f"'{tried.arm}'" for tried in trials if tried.problem]:
            raise UserError(f"The trial failed for {joined(failed)}.")
        return
    plan = study.plan_runs(arms, cases)
    for note in plan.notes:
        say(note)
    if not plan.slots:
        say("Nothing to run." if plan.notes else "Nothing to run: the study has every run that the protocol calls for.")
    elif dry_run:
        for text in preview(plan):
            say(text)
    else:
        carry_out(study, plan, jobs, cap, again=f"reviewbench run {folder}")
        say(f"Next: reviewbench dedup {folder}")


def _describe_trial(trial: "ArmTrial") -> Iterator[str]:
    run = trial.run
    if trial.not_tried:
        yield f"Arm '{trial.arm}' was not tried: {trial.not_tried}."
    elif run is None:
        yield f"Arm '{trial.arm}' could not review."
    else:
        seconds = "" if run.seconds is None else f" Time: {run.seconds:.1f} s."
        cost = describe_cost(trial.cost_usd, is_partial=run.cost_usd is None)
        yield f"Arm '{trial.arm}': {run.status}, with {counted(len(trial.findings), 'finding')}.{seconds} Cost: {cost}."
    for claim in trial.findings:
        place = ":".join(str(part) for part in (claim.path, claim.line) if part) or "(no place)"
        yield f"  {place}  {excerpt(claim.text, _SHOWN_CHARACTERS)}"
    if trial.problem:
        yield f"  {trial.problem}"
        if run and run.raw_output and run.raw_output.strip():
            yield f"  Its output: {excerpt(run.raw_output, _SHOWN_CHARACTERS)}"
    elif run:
        yield f"  It {'cites' if trial.cites_the_bug else 'does not cite'} the line of a planted bug."


COMMANDS = [case, run]
