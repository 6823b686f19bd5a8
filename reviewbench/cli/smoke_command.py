"""Quick scores with no raters."""

import sys
from functools import partial
from pathlib import Path

import click

from reviewbench.cli.options import PATH, lead_option, study_argument
from reviewbench.cli.paid_work import arms_option, cap_option, carry_out, cases_option, jobs_option
from reviewbench.study import Study
from reviewbench.support.errors import GATE_FAILED, UserError
from reviewbench.support.writing.phrases import excerpt
from reviewbench.support.writing.terminal import say


@click.command()
@study_argument
@click.option("--run", "make_runs", is_flag=True, help="First make the missing runs, on the cases to score only.")
@click.option("--holdout", is_flag=True, help="Score the holdout cases, in place of the others. This reveals them.")
@click.option("--at-least", metavar="FIGURE=N", multiple=True, help="Exit 3 if an arm is lower, as in flags=0.8.")
@click.option("--at-most", metavar="FIGURE=N", multiple=True, help="Exit 3 if an arm is higher.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--out", type=PATH, metavar="FOLDER", help="Write them there, as JSON and CSV.")
@click.option("--full", is_flag=True, help="Print every case too.")
@arms_option
@cases_option
@jobs_option
@cap_option("the study's runs cost")
@lead_option
def smoke(
    folder: Path,
    make_runs: bool,
    holdout: bool,
    at_least: tuple[str],
    at_most: tuple[str],
    as_json: bool,
    out: Path | None,
    full: bool,
    arms: tuple[str],
    cases: tuple[str],
    jobs: int,
    cap: float | None,
    lead: str | None,
) -> None:
    """Score the runs by machine, for tuning prompts. Unadjudicated, and a logged reveal of the cases scored."""
    from reviewbench.export.delivery import check_folder, write_folder
    from reviewbench.export.spreadsheet import to_csv
    from reviewbench.smoke import smoke_files
    from reviewbench.smoke.smoke_text import print_scores, threshold_lines

    study = Study.open(folder, lead)
    if out:
        check_folder(out, [smoke_files.JSON_FILE, *smoke_files.TABLE_FILES], private=True)
    run = partial(carry_out, study, jobs=jobs, cap=cap, again="repeat this command", err=True)
    scores = study.smoke(
        holdout=holdout,
        arms=arms,
        cases=cases,
        at_least=_limits(at_least, "--at-least"),
        at_most=_limits(at_most, "--at-most"),
        run_first=run if make_runs else None,
    )
    document = smoke_files.as_json(scores) if as_json or out else b""
    if as_json:
        click.echo(document, nl=False)
    else:
        print_scores(scores, full=full)
    if out:
        tables = {name: to_csv(*table) for name, table in smoke_files.as_tables(scores).items()}
        write_folder(out, {smoke_files.JSON_FILE: document, **tables})
        say(f"Wrote the {smoke_files.LABEL} scores to {out}.", err=as_json)
    for line in threshold_lines(scores):
        say(line, err=as_json)
    if scores.passed is False:
        sys.exit(GATE_FAILED)


def _limits(options: tuple[str], flag: str) -> dict[str, str]:
    limits = {}
    for option in options:
        name, equals, number = option.partition("=")
        if not equals:
            raise UserError(f"{flag} {excerpt(option)}: write FIGURE=NUMBER, such as flags=0.8.")
        limits[name.strip()] = number.strip()
    return limits


COMMANDS = [smoke]
