"""Which changes the lead asked for."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Self, TypeVar

from pathspec import GitIgnoreSpec
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from reviewbench.support import limits
from reviewbench.support.doors import option
from reviewbench.support.hashing import digest

Item = TypeVar("Item")
Strings = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Selection(BaseModel):
    last: int | None = Field(default=None, ge=1)
    sample: int | None = Field(default=None, ge=1)
    seed: int = 0
    since: date | None = None
    until: date | None = None
    path: Strings = []
    max_lines: int = Field(default=limits.LINES_IN_A_BULK_CASE, ge=1)
    keep_all: bool = False
    reviewed_by: Strings = []

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.last is None) == (self.sample is None):
            raise ValueError(f"give either {option('last', 'N')} or {option('sample', 'N')}")
        if self.since and self.until and self.until < self.since:
            raise ValueError(f"{option('until')} comes before {option('since')}")
        for pattern in self.path:
            try:
                _compiled([pattern])
            except (ValueError, re.error):
                raise ValueError(
                    f"{option('path')} takes a pattern as in .gitignore, and '{pattern}' is none"
                ) from None
        return self

    @property
    def wanted(self) -> int:
        return self.last or self.sample or 0

    def covers(self, moment: datetime) -> bool:
        return (self.since or date.min) <= moment.date() <= (self.until or date.max)

    def touches(self, paths: Iterable[str]) -> bool:
        return not self.path or any(map(self._patterns.match_file, paths))

    def ordered(self, newest_first: Iterable[tuple[object, Item]]) -> Iterator[Item]:
        """A sample's order depends on each change's own key, so a larger sample holds a smaller one."""
        pairs = sorted(newest_first, key=lambda pair: digest(self.seed, pair[0])) if self.sample else newest_first
        return (item for _, item in pairs)

    @cached_property
    def _patterns(self) -> GitIgnoreSpec:
        return _compiled(self.path)


def _compiled(patterns: list[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines("*" if each in (".", "./") else each.removeprefix("./") for each in patterns)
