"""The files in a zip archive. They are read in memory, and no name in it is ever used as a path."""

import io
import zipfile
import zlib
from functools import partial
from pathlib import PurePosixPath

from reviewbench.intake.tables.table_files import Files
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.files import check_size
from reviewbench.support.writing.phrases import excerpt

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)
_ENCRYPTED = 0x1
_ADDED_BY_MACOS = ("__MACOSX", "Icon\r")


def is_archive(file_name: str) -> bool:
    return file_name.lower().endswith(".zip")


def archive_files(content: bytes, source: str) -> Files:
    """They may lie in one folder, as they do when an export's folder has been zipped by hand."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except _DAMAGE as error:
        raise UserError(f"{source}: not a readable zip archive ({excerpt(error)}).") from error
    members = archive.infolist()
    if len(members) > limits.ARCHIVE_MEMBERS:
        raise UserError(f"{source}: it holds {len(members):,} files, and the limit is {limits.ARCHIVE_MEMBERS}.")
    check_size(sum(member.file_size for member in members), f"{source}, unpacked", limits.ARCHIVE_BYTES)

    files, folders = {}, set()
    for member in members:
        # Windows PowerShell writes backslashes.
        name = member.filename.replace("\\", "/")
        path = PurePosixPath(name)
        is_odd = path.is_absolute() or ".." in path.parts or len(name) > limits.NAME_CHARACTERS
        is_hidden = any(part.startswith(".") or part in _ADDED_BY_MACOS for part in path.parts)
        if not is_odd and (name.endswith("/") or not path.name or is_hidden):
            continue
        if is_odd or not path.name.isprintable():
            raise UserError(f"{source}: it holds a file named '{excerpt(name)}', which no export has.")
        folders.add(path.parent)
        if len(folders) > 1 or path.name in files:
            raise UserError(
                f"{source}: it must hold one export, with each file once and all in one folder. "
                f"'{excerpt(name)}' does not belong with the files before it."
            )
        files[path.name] = partial(_read, archive, member, f"{source}/{path.name}")
    return files


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: str) -> bytes:
    check_size(member.file_size, source)
    # Python unpacks the other methods without a bound on their size.
    if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UserError(f"{source}: it has a password or an unusual compression. Zip it again in the plain way.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except _DAMAGE as error:
        raise UserError(f"{source}: the archive is damaged ({excerpt(error)}).") from error
