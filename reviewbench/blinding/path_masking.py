"""Takes off a finding's path whatever tells who ran the review."""

from reviewbench.domain.cited_paths import is_absolute


def without_root(path: str) -> str:
    """Of an absolute path, only the file's name. The folders above a checkout tell who ran the review."""
    return path.rpartition("/")[2] if is_absolute(path) else path
