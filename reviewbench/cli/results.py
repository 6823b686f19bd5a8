"""Commands that show results by arm. Each is a logged reveal."""

from pathlib import Path

import click

from reviewbench.cli.options import PATH, lead_option, open_study, study_argument


@click.command()
@study_argument
@click.option("--baseline", metavar="ARM", help="The arm to compare the others with, in place of the protocol's.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@lead_option
def report(folder: Path, baseline: str | None, as_json: bool, lead: str | None) -> None:
    """Show the decision and the figures for each arm. This is a logged reveal."""
    from reviewbench.analysis.report import build_report
    from reviewbench.store.reveal import log_reveal

    study = open_study(folder)
    built = build_report(study, baseline)
    log_reveal(study, lead, "report")
    click.echo(built.model_dump_json(indent=2))


@click.command()
@study_argument
@click.argument("target", metavar="FOLDER", type=PATH)
@click.option("--private", is_flag=True, help="Write everything, code and names included, for import elsewhere.")
@lead_option
def export(folder: Path, target: Path, private: bool, lead: str | None) -> None:
    """Write the study's tables to a folder. This is a logged reveal."""
    from reviewbench.export.folder import check_folder, write_folder
    from reviewbench.export.private import FILES, private_files
    from reviewbench.store.reveal import log_reveal

    study = open_study(folder)
    if not private:
        raise click.UsageError("Add --private.")
    check_folder(target, FILES, private=private)
    log_reveal(study, lead, "export")
    write_folder(target, private_files(study))
    click.echo(f"Wrote the private export to {target}.")


COMMANDS = [report, export]
