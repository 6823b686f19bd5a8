"""Commands that bring findings in and group them."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbench.cli.options import PATH, open_study, study_argument
from reviewbench.domain.vocabulary import Silence
from reviewbench.support.errors import UserError
from reviewbench.support.phrases import counted
from reviewbench.support.terminal import say

if TYPE_CHECKING:
    from reviewbench.store.study_store import Store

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
@click.option("--arm", help="FILE is one run's output (SARIF, rdjson or saved comments), from this arm.")
@click.option("--case", help="The case that the output is about.")
@click.option("--repetition", type=click.IntRange(1, 2**31 - 1), default=1, show_default=True, help="The output's run.")
@click.option("--author", metavar="LOGIN", help="Whose comments to take, where the file holds several people's.")
def import_(
    folder: Path,
    source: Path,
    kind: str | None,
    silence: Silence | None,
    arm: str | None,
    case: str | None,
    repetition: int,
    author: str | None,
) -> None:
    """Import tables (CSV, TSV, JSON, JSON Lines or xlsx), or one tool's output.

    From a FOLDER, each table that is named after its kind is read, all in one transaction. Importing the same rows
    again changes nothing.
    """
    from reviewbench.intake.importing import describe_added, import_batch
    from reviewbench.intake.provenance import read_companions, read_provenance
    from reviewbench.intake.tables.table_files import read_file, read_folder
    from reviewbench.support.files import read_bytes

    study = open_study(folder)
    if source.is_dir() and kind:
        raise UserError("--as names the kind of one file, and this is a folder.")
    if arm and case and not kind:
        from reviewbench.intake.saved_output import read_saved_output

        content = read_bytes(source)
        batch = read_saved_output(study, content, str(source), arm=arm, case=case, repetition=repetition, author=author)
    elif arm or case or author:
        raise UserError("A tool's output needs both --arm and --case, and no --as.")
    else:
        batch = read_folder(source) if source.is_dir() else read_file(source, kind)
    if provenance := read_provenance(source):
        read_companions(source, batch)
    added = import_batch(study, batch, silence=silence, provenance=provenance)
    for note in batch.notes:
        say(note)
    click.echo(f"Imported {describe_added(added)}." if added else "Nothing new: the study already has all of it.")
    if added["findings"]:
        click.echo(f"Next: reviewbench {'dedup' if study.protocol.rubric is None else 'status'} {folder}")


@click.command()
@study_argument
@click.argument("earlier", type=PATH)
def reuse(folder: Path, earlier: Path) -> None:
    """Reuse an EARLIER study's concerns and verdicts on the same cases.

    Then only new claims need rating, and old ones only matching. Do it before `dedup`. A study with no cases takes
    the earlier one's cases and references too.
    """
    from reviewbench.intake import reuse

    result = reuse.reuse(open_study(folder), open_study(earlier))
    for note in result.notes:
        say(note)
    taken = f", and took {counted(result.cases, 'case')}" if result.cases else ""
    click.echo(f"Reused {counted(result.concerns, 'concern')}{taken}. Next: reviewbench status {folder}")


@click.command()
@study_argument
def dedup(folder: Path) -> None:
    """Give new findings neutral wording, and propose concerns within each case."""
    if run_dedup(open_study(folder)):
        click.echo(f"Next: reviewbench invite {folder} NAME, then reviewbench serve {folder}")


def run_dedup(study: "Store") -> bool:
    """Deduplicate, say what came of it, and return whether anything was new."""
    from reviewbench.concerns.dedup import deduplicate

    result = deduplicate(study, parallel=True)
    if not result.findings:
        click.echo(f"No new findings. To see the next step: reviewbench status {study.folder}")
        return False
    click.echo(
        f"Deduplicated {counted(result.findings, 'finding')}. The study has {counted(result.concerns, 'concern')}, "
        f"with {counted(result.proposed, 'proposed merge')} for raters to confirm."
    )
    return True


COMMANDS = [import_, reuse, dedup]
