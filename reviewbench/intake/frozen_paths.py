"""The paths of a repository at a frozen commit."""

from functools import lru_cache
from pathlib import Path

from reviewbench.support.errors import UserError
from reviewbench.support.git import Git


@lru_cache(maxsize=16)
def paths_at(repository: Path, commit: str) -> frozenset[str]:
    listing = Git(repository).run("ls-tree", "-rz", "--full-tree", "--name-only", "--end-of-options", commit)
    return frozenset(listing.decode(errors="replace").split("\0")[:-1])


def paths_at_hand(repository: str | None, commit: str | None) -> frozenset[str]:
    """Empty where the case has no repository, or git cannot read it. The stored diff is then all that is known."""
    try:
        return paths_at(Path(repository), commit) if repository and commit else frozenset()
    except UserError:
        return frozenset()
