"""Has an arm regressed since a study judged it?"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbench.cli.options import PATH, json_option, lead_option, study_argument
from reviewbench.cli.paid_work import cap_option, cases_option, jobs_option
from reviewbench.study import Study
from reviewbench.support.errors import GATE_FAILED, UserError
from reviewbench.support.writing.terminal import say

if TYPE_CHECKING:
    from reviewbench.regression.check_result import CheckResult

_FILES = ("check.json", "check.md", "runs.csv", "findings.csv")


@click.command()
@study_argument
@click.option("--arm", required=True, metavar="ARM", help="The arm to run, as study.toml has it now.")
@json_option
@click.option("--markdown", is_flag=True, help="Print it for a pull-request comment or a job summary.")
@click.option("--out", type=PATH, metavar="FOLDER", help="Write both there, with tables for a follow-up study.")
@click.option("--backup", type=PATH, metavar="FILE", help="Read the records from this. STUDY needs only study.toml.")
@click.option("--repo", "clones", type=PATH, metavar="DIR", multiple=True, help="A clone with the cases' commits.")
@click.option("--holdout", is_flag=True, help="Check the holdout cases, in place of the others. This reveals them.")
@cases_option
@click.option("--repetitions", type=click.IntRange(1, 1000), help="Runs on each case. Default: as many as are stored.")
@click.option("--max-loss", type=float, metavar="SHARE", help="Of its true findings. Default: 0.15.")
@click.option("--max-more-false", type=float, metavar="N", help="More known false claims in a review. Default: 0.25.")
@click.option("--max-serious-lost", type=int, metavar="N", help="Fail if more serious defects are lost.")
@click.option("--max-failed-runs", type=int, metavar="N", help="With more, the check is void.")
@jobs_option
@cap_option("this check's runs cost")
@lead_option
def check(
    folder: Path,
    arm: str,
    as_json: bool,
    markdown: bool,
    out: Path | None,
    backup: Path | None,
    clones: tuple[Path],
    holdout: bool,
    cases: tuple[str],
    repetitions: int | None,
    jobs: int,
    cap: float | None,
    lead: str | None,
    **thresholds: float | None,
) -> None:
    """Run an arm again on the finished cases, and exit 3 if it has regressed.

    It needs no raters, and stores no run. It is a machine's estimate, and a logged reveal of the cases checked.
    """
    from reviewbench.export.delivery import check_folder, write_folder
    from reviewbench.regression.check_text import check_as_markdown, print_check
    from reviewbench.regression.gate import CheckOutcome

    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, and not both. --out writes both.")
    if out:
        check_folder(out, _FILES, private=True)
    if folder.is_file() and not backup:
        backup, folder = folder, folder.parent
    study = Study.from_backup(backup, folder, lead) if backup else Study.open(folder, lead, as_stored=True)
    with ExitStack() as bars:
        result = study.check(
            arm,
            holdout=holdout,
            cases=cases,
            repos=clones,
            repetitions=repetitions,
            jobs=jobs,
            cap=cap,
            on_progress=_progress_bar(bars),
            **{name: limit for name, limit in thresholds.items() if limit is not None},
        )
    if as_json:
        click.echo(result.model_dump_json(indent=2))
    elif markdown:
        say(check_as_markdown(result).rstrip())
    else:
        print_check(result)
    if out:
        write_folder(out, _files(result))
        say(f"Wrote the result to {out}, with tables for a follow-up study.", err=True)
    if result.outcome == CheckOutcome.UNDECIDED:
        raise UserError(f"The check could not decide. {result.reasons[0]}")
    if result.outcome == CheckOutcome.REGRESSED:
        sys.exit(GATE_FAILED)


def _progress_bar(bars: ExitStack) -> Callable[[int, int], None]:
    """It appears once the number of runs is known."""
    bar = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        bar = bar or bars.enter_context(
            click.progressbar(length=total, label="Reviewing", show_pos=True, file=sys.stderr)
        )
        bar.update(done - bar.pos)

    return advance


def _files(result: "CheckResult") -> dict[str, bytes]:
    from reviewbench.export.spreadsheet import to_csv
    from reviewbench.regression.check_text import check_as_markdown
    from reviewbench.regression.follow_up import FINDING_COLUMNS, RUN_COLUMNS

    contents = (
        f"{result.model_dump_json(indent=2)}\n".encode(),
        check_as_markdown(result).encode(),
        to_csv(RUN_COLUMNS, map(vars, result.follow_up_runs), reversible=True),
        to_csv(FINDING_COLUMNS, map(vars, result.follow_up_findings), reversible=True),
    )
    return dict(zip(_FILES, contents, strict=True))


COMMANDS = [check]
