"""Which file a cited path means."""

from collections.abc import Collection


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "file:")) or path[1:3] == ":/"


def resolve_path(cited: str, paths: Collection[str]) -> str | None:
    """The one known path that a cited path means, despite an `a/` prefix, an absolute root or missing folders."""
    if cited in paths:
        return cited
    is_rooted = cited.startswith(("a/", "b/")) or is_absolute(cited)
    if is_rooted and (inside := [path for path in paths if cited.endswith(f"/{path}")]):
        return max(inside, key=len)
    longer = [path for path in paths if path.endswith(f"/{cited}")]
    return longer[0] if len(longer) == 1 else None
