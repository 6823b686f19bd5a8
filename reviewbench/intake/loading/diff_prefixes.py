"""Paths that were copied from a diff's header, with its `a/` or `b/`."""

import re
from typing import TypeVar

from sqlalchemy import select

from reviewbench.domain.diff import changed_paths, files_of_stored_diff
from reviewbench.domain.records import Finding, Reference
from reviewbench.intake.frozen_paths import paths_at_hand
from reviewbench.intake.loading.load_context import Loading
from reviewbench.store.engine.bulk_rows import rows_where_in
from reviewbench.store.tables import cases

# `a/b/x.py` stays whole, or each export and import would shorten it again.
_PREFIXED = re.compile(r"[ab]/(?![ab]/).")

Cited = TypeVar("Cited", Finding, Reference)


def without_diff_prefixes(loading: Loading, records: list[Cited]) -> list[Cited]:
    """A repository may have a folder named `a`. Where the case has code, its files tell which is meant."""
    prefixed = {index: path for index, record in enumerate(records) if _PREFIXED.match(path := record.path or "")}
    known = _known_files(loading, {records[index].case for index in prefixed})
    plain = list(records)
    for index, path in prefixed.items():
        files = known.get(records[index].case)
        if not files or (path[2:] in files and path not in files):
            plain[index] = records[index].model_copy(update={"path": path[2:]})
    return plain


def _known_files(loading: Loading, names: set[str]) -> dict[str, set[str]]:
    query = select(*cases.c["name", "diff", "repository", "head"]).where(cases.c.diff.is_not(None))
    return {
        case.name: changed_paths(files_of_stored_diff(case.diff)) | paths_at_hand(case.repository, case.head)
        for case in rows_where_in(loading.connection, query, cases.c.name, names)
    }
