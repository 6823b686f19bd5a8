"""Reads tables from a file, a folder, a private export or DataFrames."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from reviewbench.domain.records import TABLE_KINDS
from reviewbench.intake.batch import Batch
from reviewbench.intake.provenance import is_private_export, read_companions
from reviewbench.intake.tables.export_archive import archive_files, is_archive
from reviewbench.intake.tables.table_files import Files, folder_files, read_file, read_folder
from reviewbench.support.doors import option
from reviewbench.support.errors import UserError, suggest
from reviewbench.support.files import read_bytes, user_path

if TYPE_CHECKING:
    from pandas import DataFrame


def read_source(source: "str | Path | DataFrame | None", kind: str | None, frames: Mapping[str, "DataFrame"]) -> Batch:
    if source is not None and not isinstance(source, str | os.PathLike):
        if not kind or frames:
            raise UserError("Say which table each DataFrame is, as in findings=frame or frame, kind='findings'.")
        frames = {kind: source}
        source = None
    for name in [*frames, *filter(None, [kind])]:
        if name not in TABLE_KINDS:
            advice = suggest(name, TABLE_KINDS) or f" The kinds are: {', '.join(TABLE_KINDS)}."
            raise UserError(f"'{name}' is not a kind of table.{advice}")
    if (source is None) == (not frames):
        raise UserError("Give either a file or a folder, or DataFrames by kind, as in findings=frame.")
    if source is None:
        from reviewbench.intake.tables.frame_rows import read_frames

        return read_frames(frames)
    source = user_path(source)
    if not source.is_dir() and not is_archive(source.name):
        return read_file(source, kind)
    if kind:
        raise UserError(f"{source} holds several tables, so leave out {option('kind', flag='as')}.")
    if source.is_dir():
        return _read_files(source, folder_files(source))
    return read_export_archive(read_bytes(source), str(source))


def read_export_archive(content: bytes, source: str) -> Batch:
    files = archive_files(content, source)
    if not is_private_export(files):
        raise UserError(
            f"{source}: it is not a private export. A sanitized export cannot be imported, "
            "and tables of your own must be unzipped first."
        )
    return _read_files(Path(source), files)


def _read_files(folder: Path, files: Files) -> Batch:
    batch = read_folder(folder, files)
    if is_private_export(files):
        read_companions(folder, files, batch)
    return batch
