"""Tables in each format, and what they are read as."""

import csv
import io
import json

from openpyxl import Workbook

from reviewbench.intake.tables.table_files import read_tables

FORMATS = ("csv", "tsv", "json", "jsonl", "xlsx")


def read(kind, content, suffix="csv"):
    """The records, as dicts of the values that are not defaults."""
    batch = read_tables([(kind, f"{kind}.{suffix}", content.encode() if isinstance(content, str) else content)])
    return [record.model_dump(exclude_defaults=True) for record in getattr(batch, kind)]


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def written(rows, suffix):
    if suffix in ("json", "jsonl"):
        return (json.dumps(rows) if suffix == "json" else "\n".join(map(json.dumps, rows))).encode()
    grid = [list(rows[0]), *(list(row.values()) for row in rows)]
    if suffix == "xlsx":
        return saved(workbook(Sheet1=grid))
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if suffix == "tsv" else ",", quoting=csv.QUOTE_NONNUMERIC).writerows(grid)
    return text.getvalue().encode()
