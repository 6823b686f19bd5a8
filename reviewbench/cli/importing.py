"""Commands that bring findings in and group them."""

from pathlib import Path

import click

from reviewbench.cli.options import PATH, open_study, study_argument
from reviewbench.domain.vocabulary import Silence

KINDS = ("cases", "references", "runs", "findings", "matches", "ratings")


@click.command("import")
@study_argument
@click.argument("source", metavar="FOLDER|FILE", type=PATH)
@click.option("--as", "kind", type=click.Choice(KINDS, case_sensitive=False), help="The kind of table that FILE is.")
@click.option(
    "--silence",
    type=click.Choice(Silence, case_sensitive=False),
    help="Where an arm has no finding and no run on a case: it found nothing (clean), or did not run (missing).",
)
def import_(folder: Path, source: Path, kind: str | None, silence: Silence | None) -> None:
    """Import tables: CSV, TSV, JSON, JSON Lines or xlsx.

    From a FOLDER, each table that is named after its kind is read, all in one transaction. Importing the same rows
    again changes nothing.
    """
    from reviewbench.intake.importing import describe_added, import_batch
    from reviewbench.intake.provenance import read_provenance
    from reviewbench.intake.tables.folder import read_file, read_folder

    study = open_study(folder)
    if source.is_dir() and kind:
        raise click.UsageError("--as names the kind of one file, and this is a folder.")
    batch = read_folder(source) if source.is_dir() else read_file(source, kind)
    added = import_batch(study, batch, silence=silence, provenance=read_provenance(source))
    for note in batch.notes:
        click.echo(note)
    click.echo(f"Imported {describe_added(added)}." if added else "Nothing new: the study already has all of it.")
    if added["findings"]:
        click.echo(f"Next: reviewbench dedup {folder}")


COMMANDS = [import_]
