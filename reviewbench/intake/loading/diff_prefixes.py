"""Paths that were copied from a diff's header, with its `a/` or `b/`."""

import re
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import select

from reviewbench.domain.diff import parse_diff
from reviewbench.domain.records import Finding, Reference
from reviewbench.intake.loading.load_context import Loading
from reviewbench.store.engine.bulk_rows import rows_where_in
from reviewbench.store.tables import cases
from reviewbench.support.errors import UserError

# `a/b/x.py` stays whole, or each export and import would shorten it again.
_PREFIXED = re.compile(r"[ab]/(?![ab]/).")

Cited = TypeVar("Cited", Finding, Reference)


def without_diff_prefixes(loading: Loading, records: list[Cited]) -> list[Cited]:
    """A repository may have a folder named `a`. Where the case has a diff, its files tell which is meant."""
    prefixed = {index: path for index, record in enumerate(records) if _PREFIXED.match(path := record.path or "")}
    changed = _changed_files(loading, {records[index].case for index in prefixed})
    plain = list(records)
    for index, path in prefixed.items():
        files = changed.get(records[index].case)
        if not files or (path[2:] in files and path not in files):
            plain[index] = records[index].model_copy(update={"path": path[2:]})
    return plain


def _changed_files(loading: Loading, names: set[str]) -> dict[str, set[str | None]]:
    query = select(cases.c.name, cases.c.diff).where(cases.c.diff.is_not(None))
    changed = {}
    for name, diff in rows_where_in(loading.connection, query, cases.c.name, names):
        # A diff that does not parse is shown as plain text, and says nothing about paths.
        with suppress(UserError):
            changed[name] = {path for file in parse_diff(diff) for path in (file.old_path, file.new_path)}
    return changed
