"""Commands that size a study and stop it early. Neither shows anything by arm."""

from pathlib import Path

import click

from reviewbench.cli.options import open_study, study_argument

json_option = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")


@click.command()
@study_argument
@json_option
def look(folder: Path, as_json: bool) -> None:
    """Take the next interim look, or say what it waits for.

    The answer is "continue" or "settled", and never which way, so this is no reveal. Each look is taken once.
    """
    study = open_study(folder)

    from reviewbench.analysis.looks.taking import take_look

    status = take_look(study)
    click.echo(status.model_dump_json(indent=2) if as_json else status.sentence)


COMMANDS = [look]
