"""A list that is made when it is first read."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from reviewbench.support.garbage_collector import collector_paused

Item = TypeVar("Item")


class DeferredRows(Sequence[Item]):
    def __init__(self, make: Callable[[], list[Item]]) -> None:
        self._make = make

    @cached_property
    def _rows(self) -> list[Item]:
        with collector_paused():
            return self._make()

    def __getitem__(self, at: Any) -> Any:
        return self._rows[at]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._rows == list(other)

    def __repr__(self) -> str:
        return repr(self._rows)
