"""Commands that size a study and stop it early. Neither shows anything by arm."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbench.cli.options import PATH, json_option, study_argument
from reviewbench.study import Study

if TYPE_CHECKING:
    from reviewbench.analysis.planning.sizing import StudyPlan


@click.command()
@study_argument
@json_option
def look(folder: Path, as_json: bool) -> None:
    """Take the next interim look, or say what it waits for.

    The answer is "continue" or "settled", and never which way, so you stay blind. Each look is taken once.
    """
    status = Study.open(folder).look()
    click.echo(status.model_dump_json(indent=2) if as_json else status.sentence)


@click.command()
@click.argument("folder", metavar="[PILOT]", type=PATH, required=False)
@click.option(
    "--margin",
    type=float,
    help="The precision margin, which the others follow in proportion. Default: as in [adoption].",
)
@click.option(
    "--gain", type=float, help="How much better you expect a challenger's precision and recall to be. Default: 0."
)
@click.option("--same-price", is_flag=True, help="The challenger is no faster or cheaper, so --gain must be shown.")
@click.option("--power", type=float, help="The chance of adoption that you want. Default: 0.8.")
@click.option("--error-rate", type=float, help="The accepted chance of a wrong decision. Default: as in [adoption].")
@click.option("--seconds-per-rating", type=float, help="Default: the pilot's mean, or else 90.")
@click.option("--minutes-per-matching", type=float, help="A matcher's time on one case. Default: 3.")
@click.option("--precision", type=float, help="Assumed: each arm's precision. Default: 0.65.")
@click.option("--recall", type=float, help="Assumed: the share of true defects that one review catches. Default: 0.6.")
@click.option("--findings", type=float, help="Assumed: distinct findings in one review. Default: 3.")
@click.option("--references", type=float, help="Assumed: references per case, or 0. Default: 60% of the true defects.")
@click.option("--minor", type=float, help="Assumed: the share of true defects that are minor. Default: 0.2.")
@click.option(
    "--serious", type=float, help="Assumed: the share of the other true defects that are serious. Default: 0.2."
)
@click.option("--failure-rate", type=float, help="Assumed: the share of runs that fail. Default: 0.02.")
@click.option("--unresolved", type=float, help="Assumed: the share of concerns left unresolved. Default: 0.03.")
@click.option("--consistency", type=float, help="Assumed: the correlation between two runs of one arm. Default: 0.3.")
@click.option("--likeness", type=float, help="Assumed: the correlation between runs of two arms. Default: 0.2.")
@click.option("--challengers", type=int, help="Assumed: how many arms face the baseline. Default: 1.")
@click.option("--raters", type=int, help="Assumed: ratings for each concern, before tie-breaks. Default: 2.")
@click.option("--repetitions", type=int, help="Assumed: the most repetitions to consider. Default: 3.")
@json_option
def plan(folder: Path | None, as_json: bool, **options: float | None) -> None:
    """Say how many cases, repetitions and rater hours a decision needs.

    It works from a PILOT study, of which it shows nothing by arm, or else from assumptions, which it prints.
    """
    pilot = Study.open(folder).store if folder else None

    from reviewbench.analysis.planning.sizing import plan_study

    planned = plan_study(pilot, {name: value for name, value in options.items() if value is not None})
    if as_json:
        click.echo(planned.model_dump_json(indent=2))
    else:
        _print_plan(planned)


def _print_plan(planned: "StudyPlan") -> None:
    from reviewbench.support.writing.terminal_tables import show, table

    rows = [["Repetitions", "Cases", "Could be", "Runs", "Ratings", "Rater hours", "Hardest clause"]]
    for each in planned.designs:
        numbers = (each.runs, each.ratings, each.rater_hours)
        spread = "{:,} to {:,}".format(*each.cases_could_be) if each.cases_could_be else ""
        rows.append([str(each.repetitions), f"{each.cases:,}", spread, *(f"{n:,}" for n in numbers), each.hardest])
    columns = [column for column in zip(*rows, strict=True) if column[1]]
    headings, *cells = zip(*columns, strict=True)
    click.echo(f"{planned.sentence}\n")
    show(table(headings, cells, justify="right"))
    click.echo("\n".join(["", *planned.notes]))


COMMANDS = [plan, look]
