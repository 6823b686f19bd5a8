"""What travels with a private export beside its tables: the protocol, the audit log and more."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection

from reviewbench.domain.fields import explain
from reviewbench.domain.protocol.protocol_upgrade import upgraded_protocol
from reviewbench.domain.protocol.study_toml import parse_protocol
from reviewbench.domain.records import TABLE_KINDS, DefectCandidate, Exposed, MachineAnswer, ReviewScores, SourceFile
from reviewbench.domain.vocabulary import EventKind
from reviewbench.intake.batch import Batch, LeftOutPassage, LoggedEvent, Provenance
from reviewbench.intake.tables.table_files import Files, kind_of
from reviewbench.store.amendments import is_frozen, store_protocol
from reviewbench.store.engine.bulk_rows import insert_rows
from reviewbench.store.events import HANDOVER, read_events
from reviewbench.store.reveals import LAST_RUN
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_folder import PROTOCOL_FILE
from reviewbench.store.tables import events
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.files import check_size, decode
from reviewbench.support.json_text import json_values
from reviewbench.support.writing.units import listed

AUDIT_LOG_FILE = "audit-log.jsonl"
SCORES_FILE = "rubric-scores.jsonl"
MACHINE_ANSWERS_FILE = "machine-answers.jsonl"
EXPOSURES_FILE = "exposures.jsonl"
LEFT_OUT_FILE = "left-out-passages.jsonl"
CANDIDATES_FILE = "defect-candidates.jsonl"
SOURCE_FILES_FILE = "changed-files.jsonl"

Model = TypeVar("Model", bound=BaseModel)


def is_private_export(files: Files) -> bool:
    return PROTOCOL_FILE in files and AUDIT_LOG_FILE in files


def read_companions(folder: Path, files: Files, batch: Batch) -> None:
    """Add what a private export holds beside its tables."""
    protocol, content = str(folder / PROTOCOL_FILE), files[PROTOCOL_FILE]()
    check_size(len(content), protocol, limits.PROTOCOL_BYTES)
    text = upgraded_protocol(decode(content, protocol))
    parse_protocol(text, protocol)
    batch.provenance = Provenance(text, _read_lines(folder, files, AUDIT_LOG_FILE, LoggedEvent))
    if any(HANDOVER in event.detail for event in batch.provenance.events):
        _check_whole(folder, files)
    batch.scores = _read_lines(folder, files, SCORES_FILE, ReviewScores)
    batch.machine_answers = _read_lines(folder, files, MACHINE_ANSWERS_FILE, MachineAnswer)
    batch.exposures = _read_lines(folder, files, EXPOSURES_FILE, Exposed)
    batch.left_out = _read_lines(folder, files, LEFT_OUT_FILE, LeftOutPassage)
    batch.defect_candidates = _read_lines(folder, files, CANDIDATES_FILE, DefectCandidate)
    batch.source_files = _read_lines(folder, files, SOURCE_FILES_FILE, SourceFile)


def _check_whole(folder: Path, files: Files) -> None:
    """Without its runs, say, it would still import, and every review would count as completed."""
    kinds = set(map(kind_of, files))
    lacking = [f"{kind}.csv" for kind in TABLE_KINDS if kind not in kinds]
    lacking += [name for name in (SCORES_FILE, EXPOSURES_FILE) if name not in files]
    if lacking:
        raise UserError(
            f"{folder}: this private export lacks {listed(lacking)}, so it would not give the same study. "
            "Copy all of it. To import only some tables, put them in a folder of their own."
        )


def _read_lines(folder: Path, files: Files, name: str, kind: type[Model]) -> list[Model]:
    path, records = str(folder / name), []
    for line, value in json_values(decode(files[name](), path), path) if name in files else []:
        where = f"{path}, line {line}"
        try:
            records.append(kind.model_validate(value | {"source": where} if isinstance(value, dict) else value))
        except ValidationError as error:
            raise UserError(f"{where}: {explain(error)}.") from error
    return records


def adopt(connection: Connection, provenance: Provenance, cases: list[str], notes: list[str]) -> bool:
    """Continue the exported study, if this one has no runs and no protocol of its own yet."""
    own, exported = stored_protocol(connection), parse_protocol(provenance.protocol_text)
    # A study can take the same export twice, or its own.
    logged = {(event.at, event.kind) for event in read_events(connection)}
    # Runs get new ids here.
    new = [
        event.model_dump(exclude={"detail": {LAST_RUN}})
        for event in provenance.events
        if (event.at, event.kind) not in logged
    ]
    if is_frozen(connection) or (own != exported and own.stated().keys() - {"raters"}):
        if own != exported:
            notes.append(f"Kept this study's own {PROTOCOL_FILE}, which differs from the export's.")
        # Results that were seen stay seen, or a used holdout would look fresh.
        if reveals := [event for event in new if event["kind"] == EventKind.REVEAL]:
            insert_rows(connection, events, [each | {"detail": {"cases": cases} | each["detail"]} for each in reveals])
            notes.append("Of the export's audit log, only its reveals were taken.")
        return False
    store_protocol(connection, provenance.protocol_text)
    insert_rows(connection, events, new)
    caution = " Read its arms before you run them." if exported.arms else ""
    notes.append(f"Took the export's {PROTOCOL_FILE} and audit log.{caution}")
    return True
