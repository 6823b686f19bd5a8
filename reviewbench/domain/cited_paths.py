"""Which file a cited path means."""

from collections.abc import Iterable, Set
from functools import cached_property


def is_rooted(path: str) -> bool:
    """It begins outside the repository."""
    return path.startswith(("/", "file:", "../", "~/")) or path[1:3] == ":/"


def endings(path: str) -> list[str]:
    """The path, then without each leading folder in turn, down to the file's name."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def folders_of(path: str) -> list[str]:
    """Each folder that holds it, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


class KnownPaths:
    """A case's changed files and, where its repository is at hand, all the others."""

    def __init__(self, changed: Iterable[str], repository: Set[str] = frozenset()) -> None:
        self.all = {*changed, *repository}
        self._is_complete = bool(repository)

    def resolve(self, cited: str) -> str | None:
        """An exact path wins. Otherwise the one file that it means, despite an `a/`, or extra or missing folders."""
        if cited in self.all:
            return cited
        if is_rooted(cited):
            return self.under_a_root(cited)
        bare = cited[2:] if cited.startswith(("a/", "b/")) else cited
        if bare in self.all:
            return bare
        return self._lengthened(cited) or self._lengthened(bare) or self._shortened(cited)

    def under_a_root(self, cited: str) -> str | None:
        """The file that is left when as few leading folders as possible are taken off."""
        path = next((ending for ending in endings(cited) if ending in self.all), None)
        if path and "/" not in path and not self._is_complete and self.folders.intersection(cited.split("/")[:-1]):
            # It may as well be an unchanged file of that name, in that folder.
            return None
        return path

    @cached_property
    def folders(self) -> set[str]:
        return {folder for path in self.all for folder in folders_of(path)}

    def _shortened(self, cited: str) -> str | None:
        """Without the folders that lead to a checkout. Any that the repository has too may be meant as its own."""
        path = self.under_a_root(cited) if self._is_complete else None
        return path if path and self._names.isdisjoint(cited.removesuffix(path).split("/")) else None

    @cached_property
    def _names(self) -> set[str]:
        return {name for path in self.all for name in path.split("/")}

    def _lengthened(self, ending: str) -> str | None:
        return self._only_path_by_ending.get(ending)

    @cached_property
    def _only_path_by_ending(self) -> dict[str, str | None]:
        paths: dict[str, str | None] = {}
        for path in self.all:
            for ending in endings(path):
                paths[ending] = None if ending in paths else path
        return paths
