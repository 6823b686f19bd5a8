"""pandas DataFrames, checked like any other table."""

import os
from collections.abc import Mapping
from datetime import date, timedelta
from numbers import Real
from pathlib import PurePath

import numpy as np
import pandas as pd

from reviewbench.intake.batch import Batch
from reviewbench.intake.tables.cell_values import ID_COLUMNS
from reviewbench.intake.tables.header import Header
from reviewbench.intake.tables.json_rows import named_cells
from reviewbench.intake.tables.sheet import Moment, Numeral, Sheet, refuse_too_many_rows
from reviewbench.intake.tables.table_records import add_sheet
from reviewbench.support.errors import UserError


def read_frames(frames: Mapping[str, pd.DataFrame]) -> Batch:
    batch = Batch()
    for kind, frame in frames.items():
        if not isinstance(frame, pd.DataFrame):
            raise UserError(f"{kind} is a {type(frame).__name__}, and must be a pandas DataFrame.")
        header = Header(kind)
        add_sheet(batch, _sheet(frame, f"The {kind} frame", header), header)
    return batch


def _sheet(frame: pd.DataFrame, source: str, header: Header) -> Sheet:
    refuse_too_many_rows(len(frame), source)
    labels = frame.index
    if levels := [name for name in labels.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = header.columns([str(name) for name in frame.columns], source)
    columns = [column.astype(object).where(column.notna(), None) for _, column in frame.items()]
    sheet = Sheet(source, set(names) - {""})
    for label, values in zip(labels, zip(*columns, strict=True), strict=True):
        where = f"{source}, index {label}"
        pairs = ((name, _cell(value, name, where, header)) for name, value in zip(names, values, strict=True))
        if cells := named_cells(pairs, where, header):
            sheet.rows.append((where, cells))
    return sheet


def _cell(value: object, name: str, where: str, header: Header) -> object:
    if value is None or type(value) is str:
        return value
    if isinstance(value, os.PathLike):
        return PurePath(os.fsdecode(value)).as_posix()
    if isinstance(value, bytes):
        if name in header.known:
            raise UserError(f"{where}: '{name}' holds bytes. Make them text first, with .str.decode('utf-8').")
        return "bytes"
    if isinstance(value, float) and name in ID_COLUMNS and abs(value) >= 2**53:
        raise UserError(
            f"{where}: '{name}' is {value}, a float too large to hold every digit of an id. "
            "Read the column as text, with dtype=str."
        )
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        # One empty cell turns a column of whole numbers into floats, and 12.0 must still be the id 12.
        return Numeral(str(value).removesuffix(".0"))
    if isinstance(value, timedelta):
        return Numeral(value.total_seconds())
    if isinstance(value, date):
        return Moment(value.isoformat())
    return str(value) if pd.api.types.is_scalar(value) else value
