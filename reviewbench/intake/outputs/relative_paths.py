"""Makes findings' paths relative to the repository's root."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Set
from pathlib import Path
from urllib.parse import quote, unquote

from reviewbench.domain.cited_paths import KnownPaths, folders_of
from reviewbench.intake.outputs.review import Claim, Review
from reviewbench.intake.tables.written_places import lines_after

_ABSOLUTE = re.compile(r"/|[A-Z]:/")


def relocate(
    review: Review,
    changed: Collection[str],
    root: str | None = None,
    checkout: Path | None = None,
    *,
    frozen: Set[str] = frozenset(),
) -> None:
    """`changed` holds the diff's paths. The repository's others are in `checkout` or `frozen`, if they are known.

    Where the tool did not run in `root`, its folder is worked out from them.
    """
    roots = [_normal(root)] if root else []
    inexact = {claim.path for claim in review.claims if claim.path}
    inexact = {path for path in inexact if _inside(_normal(path), roots) not in changed}
    known = KnownPaths(changed, _files_in(checkout) if checkout and inexact else frozen)
    inexact = {path for path in inexact if _inside(_normal(path), roots) not in known.all}
    review.claims = [_with_bare_path(claim) if claim.path in inexact else claim for claim in review.claims]
    given = {claim.path: _normal(claim.path) for claim in review.claims if claim.path}
    elsewhere = [path for path in given.values() if _ABSOLUTE.match(_inside(path, roots))]
    roots += _likely_root(elsewhere, known)
    paths = {written: _inside(path, roots) for written, path in given.items()}
    # Models copy the diff's `b/`, or give only the end of a path. A linter means what it says.
    if not review.from_linter:
        paths = {written: known.resolve(path) or path for written, path in paths.items()}
    prefix = _prefix_pattern(roots, paths.values())
    review.claims = [_moved(claim, paths.get(claim.path or ""), prefix) for claim in review.claims]
    if review.from_linter:
        review.claims = [_without_cell_lines(claim) for claim in review.claims]


def _without_cell_lines(claim: Claim) -> Claim:
    """A linter counts a notebook's lines within a cell, and the diff counts those of its JSON."""
    is_in_a_notebook = (claim.path or "").endswith(".ipynb")
    return claim.model_copy(update={"line": None, "end_line": None}) if is_in_a_notebook else claim


def _with_bare_path(claim: Claim) -> Claim:
    """A path may be set as code, or end in its lines. Lines that the claim states itself stand."""
    path = (claim.path or "").replace("`", "").strip()
    if found := lines_after(path):
        path, line, end = path[: found.start()], int(found["line"]), int(found["end_line"] or 0)
        if line and not claim.line:
            claim = claim.model_copy(update={"line": line, "end_line": end if end > line else None})
    return claim.model_copy(update={"path": path or None})


def _normal(path: str) -> str:
    if path.startswith("file:"):
        path = unquote(re.sub(r"^file:(//)?", "", path))
    path = re.sub(r"^/?([A-Za-z]):/", lambda found: f"{found[1].upper()}:/", path.replace("\\", "/"))
    return posixpath.normpath(path)


def _inside(path: str, roots: Iterable[str]) -> str:
    for root in roots:
        if f"{path}/".startswith(f"{root}/"):
            return path[len(root) + 1 :] or "."
    return path


def _files_in(checkout: Path) -> set[str]:
    files = (Path(folder, name) for folder, _, names in os.walk(checkout) for name in names)
    return {file.relative_to(checkout).as_posix() for file in files}


def _likely_root(paths: list[str], known: KnownPaths) -> list[str]:
    """Of the folders that turn some path into a known one, that which holds most paths, then matches most."""
    matches = Counter(path[: -len(inside) - 1] for path in paths if (inside := known.under_a_root(path)))
    held = Counter(folder for path in paths for folder in folders_of(path))
    return [max(matches, key=lambda root: (held[root], matches[root], -len(root)))] if matches else []


def _prefix_pattern(roots: list[str], paths: Iterable[str]) -> re.Pattern[str] | None:
    """A short root such as `/app` may also begin a route in a claim, so it goes only from before a known file."""
    before_a_file = rf"(?=[\\/]+(?:{'|'.join(map(_any_slashes, paths))}))"
    folders = [
        _any_slashes(spelling) if root.count("/") > 1 else rf"(?<![\w.]){_any_slashes(spelling)}{before_a_file}"
        for root in filter(None, roots)
        for spelling in (root, quote(root, safe="/:", errors="replace"))
    ]
    return re.compile(rf"(?:file:/*)?(?:{'|'.join(folders)})(?:([\\/]+)|(?![\w-]))", re.I) if folders else None


def _any_slashes(path: str) -> str:
    return r"[\\/]{1,2}".join(map(re.escape, path.split("/")))


def _moved(claim: Claim, path: str | None, prefix: re.Pattern[str] | None) -> Claim:
    text = prefix.sub(lambda found: "" if found[1] else ".", claim.text) if prefix else claim.text
    return claim.model_copy(update={"path": None if path == "." else path, "text": text or claim.text})
