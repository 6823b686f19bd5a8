"""Quick scores with no raters."""

import sys
from pathlib import Path

import click

from reviewbench.cli.options import PATH, lead_option, open_study, study_argument
from reviewbench.cli.paid_work import arms_option, cap_option, carry_out, cases_option, jobs_option
from reviewbench.support.terminal import say

THRESHOLD_MISSED = 3
"""An exit code that no mistake or crash has, so that CI can tell them apart."""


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
    from reviewbench.smoke.lacking import plan_for
    from reviewbench.smoke.smoke_scope import choose
    from reviewbench.smoke.smoke_scoring import check_settings, score
    from reviewbench.smoke.smoke_text import print_scores, threshold_lines
    from reviewbench.smoke.thresholds import overridden
    from reviewbench.store.reveals import check_lead, log_reveal

    study = open_study(folder)
    stated = study.protocol.smoke
    least, most = overridden(stated.at_least, at_least, "--at-least"), overridden(stated.at_most, at_most, "--at-most")
    settings = stated.model_copy(update={"at_least": least, "at_most": most})
    scope = choose(study, holdout=holdout, only_arms=arms, only_cases=cases)
    check_settings(study, scope, settings)
    check_lead(study, lead)
    if out:
        check_folder(out, [smoke_files.JSON_FILE, *smoke_files.TABLE_FILES], private=True)
    if make_runs and (plan := plan_for(study, scope)) and plan.slots:
        carry_out(plan, jobs, cap, again="repeat this command", err=True)

    scores = score(study, scope, settings)
    log_reveal(study, lead, "smoke", only=scores.revealed)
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
        sys.exit(THRESHOLD_MISSED)


COMMANDS = [smoke]
