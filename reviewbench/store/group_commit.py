"""Lets requests that arrive together share one transaction, since a commit waits for the disk however small it is."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Connection

from reviewbench.store.study_store import Store

Result = TypeVar("Result")
Work = Callable[[Connection], Any]

# Leaves another process, such as an import, a moment to take the write lock.
_PAUSE_SECONDS = 0.002


class GroupCommit:
    def __init__(self, store: Store) -> None:
        self._study = store
        self._waiting: list[tuple[Work, bool, asyncio.Future[Any]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def write(self, work: Callable[[Connection], Result], *, saves_answers: bool) -> Result:
        """Returns only once the work is committed. Apart from raters' answers, it must change no result."""
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, saves_answers, outcome))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._drain())
        return await asyncio.shield(outcome)

    async def _drain(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            await self._commit(group)
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _commit(self, group: list[tuple[Work, bool, asyncio.Future[Any]]]) -> None:
        def together() -> list[Any]:
            with self._study.write(
                changes_results=any(saves for _, saves, _ in group), only_answers=True
            ) as connection:
                return [work(connection) for work, _, _ in group]

        try:
            results = await asyncio.to_thread(together)
        except Exception as error:
            if len(group) == 1:
                group[0][2].set_exception(error)
                return
            # One request's failure must not be the others'.
            for member in group:
                await self._commit([member])
            return
        for (_, _, outcome), result in zip(group, results, strict=True):
            outcome.set_result(result)
