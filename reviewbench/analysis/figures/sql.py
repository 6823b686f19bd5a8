"""Runs the SQL in queries/ on DuckDB, over pandas frames."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from reviewbench.analysis.figures.tally import Columns

_NAMED_QUERY = re.compile(r"^-- name: (\w+)$", re.MULTILINE)


class Workspace:
    """Frames and temporary tables that no other thread sees."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self._cursor = cursor

    def run(self, script: str, **frames: pd.DataFrame) -> dict[str, Columns]:
        """A script makes its tables first. Each query after a `-- name:` line gives one result."""
        for name, frame in frames.items():
            self._cursor.register(name, frame)
        tables, *named = _read_script(script)
        self._cursor.execute(tables)
        return {name: self._columns(query) for name, query in zip(named[::2], named[1::2], strict=True)}

    def _columns(self, query: str) -> Columns:
        return {name: np.asarray(column) for name, column in self._cursor.execute(query).fetchnumpy().items()}


@contextmanager
def workspace() -> Iterator[Workspace]:
    with _database().cursor() as cursor:
        yield Workspace(cursor)


def rows_of(columns: Columns, *names: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(columns[name].tolist() for name in names), strict=True)


@cache
def _database() -> duckdb.DuckDBPyConnection:
    # One thread adds in one order, so the same study always gives the same digits.
    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


@cache
def _read_script(name: str) -> list[str]:
    return _NAMED_QUERY.split((Path(__file__).parent / "queries" / f"{name}.sql").read_text(encoding="utf-8"))
