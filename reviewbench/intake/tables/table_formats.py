"""Chooses a table's reader by the ending of its name."""

from pathlib import PurePath

from reviewbench.intake.tables.delimited import read_delimited
from reviewbench.intake.tables.header import Header
from reviewbench.intake.tables.json_rows import read_json
from reviewbench.intake.tables.sheet import Sheet
from reviewbench.support.errors import UserError
from reviewbench.support.files import check_size, decode

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".txt", *_JSON_SUFFIXES, ".xlsx")


def read_sheet(content: bytes, source: str, header: Header) -> Sheet:
    suffix = PurePath(source).suffix.lower()
    if suffix not in SUFFIXES:
        raise UserError(f"{source}: not a kind of table that can be read. Save it as one of: {', '.join(SUFFIXES)}.")
    check_size(len(content), source)
    if suffix == ".xlsx":
        from reviewbench.intake.tables.workbook import read_workbook

        return read_workbook(content, source, header)
    text = decode(content, source)
    if suffix == ".json" and not text.strip():
        raise UserError(f"{source}: it is empty. It needs a list of objects with: {', '.join(header.required)}.")
    return (read_json if suffix in _JSON_SUFFIXES else read_delimited)(text, source, header)
