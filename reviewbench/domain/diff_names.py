"""The paths in a diff's headers, whatever prefixes they were written with."""

import codecs
import re
from typing import NamedTuple

NO_FILE = "/dev/null"
GIT_PREFIXES = ("a/", "b/")

_LONGEST_HEADER = 10_000
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_WITH_A_QUOTED_NAME = re.compile(rf'({_QUOTED}) (.+)|([^"]+) ({_QUOTED})')
_ONE_PATH_TWICE = re.compile(r"(.+) \1|([^/ ]+/(.+)) ([^/ ]+/\3)")
# Besides a/ and b/, git writes these under diff.mnemonicPrefix.
_KNOWN_PREFIX = re.compile(r"[abciow12]/")


class HeaderPaths(NamedTuple):
    old: str | None
    new: str | None
    prefixes: tuple[str, str]


def unquote(name: str) -> str:
    """Git quotes a path that has unusual characters, and writes its bytes as C escapes."""
    if name.startswith('"'):
        escaped = name.rstrip()[1:-1].encode(errors="surrogateescape")
        return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="replace")
    return name.replace("\\", "/")


def quote(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def split_git_header(pair: str) -> tuple[str, str]:
    """The two names after `diff --git`. Spaces are not quoted, but unless the file moved, its path is there twice."""
    if len(pair) > _LONGEST_HEADER:
        raise ValueError("a file's name is too long")
    if found := _WITH_A_QUOTED_NAME.fullmatch(pair):
        return unquote(found[1] or found[3]), unquote(found[2] or found[4])
    if found := _ONE_PATH_TWICE.fullmatch(pair):
        return unquote(found[1] or found[2]), unquote(found[1] or found[4])
    old, space, new = pair.partition(" b/" if " b/" in pair else " ")
    return unquote(old), unquote(space[1:] + new)


def without_prefixes(old: str, new: str) -> HeaderPaths:
    """A prefix is a first folder that differs between the two sides, as in `a/` and `b/`, or `orig/` and `work/`."""
    if NO_FILE in (old, new):
        prefixes = GIT_PREFIXES if old.startswith("a/") or new.startswith("b/") else ("", "")
    else:
        (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
        is_known = _KNOWN_PREFIX.match(old) and _KNOWN_PREFIX.match(new)
        is_prefixed = old_top != new_top and old_rest and (is_known or old_rest == new_rest)
        prefixes = (f"{old_top}/", f"{new_top}/") if is_prefixed else ("", "")
    return HeaderPaths(
        None if old == NO_FILE else old.removeprefix(prefixes[0]),
        None if new == NO_FILE else new.removeprefix(prefixes[1]),
        prefixes,
    )
