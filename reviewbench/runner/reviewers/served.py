"""Reviewers behind an address, which get the diff page by page."""

import json
from abc import abstractmethod
from typing import Any
from urllib.parse import urlsplit

from reviewbench.domain.protocol.arm_settings import ModelArm, ServedArm
from reviewbench.intake.frozen_paths import paths_at_hand
from reviewbench.intake.outputs.model_answers import Prose, read_answer
from reviewbench.intake.outputs.relative_paths import relocate
from reviewbench.intake.outputs.review import Review, add_metrics
from reviewbench.intake.outputs.spend import guessed_cost
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.briefing.diff_paging import paginate
from reviewbench.runner.briefing.review_prompts import Template, named_keys
from reviewbench.runner.models.client import Client, Reply
from reviewbench.runner.models.providers import model_client
from reviewbench.runner.reviewers.reviewer import PlannedCall, Reviewer
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.hashing import digest
from reviewbench.support.http.deadline import Deadline
from reviewbench.support.http.keys import Redactor

_SMALLEST_PAGE = 1000


class ServedReviewer(Reviewer):
    arm: ServedArm

    def __init__(self, client: Client, store: Store) -> None:
        self.arm, self._client = client.arm, client
        self._template = Template(self.arm, store.folder)
        self.provider = urlsplit(client.url).hostname
        if not (self._template.holds_diff or self._template.wraps_plain_prompts):
            raise UserError(
                "Its prompt has no {diff}, nor {context} for a plain prompt, so no case would be delivered."
            )

    def files(self) -> dict[str, Any]:
        return {"prompt": digest(self._template.text)}

    def check(self) -> None:
        self._client.check()

    def calls(self, brief: Brief, repetition: int) -> list[PlannedCall]:
        pages = paginate(brief.diff, self.arm.page_characters)
        headers = self._client.headers(f"${self.arm.api_key_env}" if self.arm.api_key_env else None)
        calls = []
        for number, page in enumerate(pages, 1):
            values = self._template.values(brief, page, number, len(pages))
            body = self._body(values | {"prompt": "(the prompt below)"}, {}, brief, repetition)
            lines = [*(f"{name}: {value}" for name, value in headers.items()), json.dumps(body, ensure_ascii=False)]
            calls.append(
                PlannedCall(f"POST {self._client.url}", "\n".join([*lines, values["prompt"]]), len(values["prompt"]))
            )
        return calls

    def review(self, attempt: Attempt) -> None:
        pages, done = paginate(attempt.brief.diff, self.arm.page_characters), 0
        deadline = attempt.begin()
        attempt.delivered = False
        while done < len(pages) and not attempt.review.failure:
            try:
                reply = self._send(attempt, pages, done, deadline)
            except Failure as failure:
                if failure.cause != Cause.TOO_LARGE:
                    raise
                pages[done:] = _smaller(pages[done:], failure)
            else:
                done += 1
                attempt.delivered = done == len(pages)
                self._take(reply, attempt)

    def _send(self, attempt: Attempt, pages: list[str], index: int, deadline: Deadline) -> Reply:
        values = self._template.values(attempt.brief, pages[index], index + 1, len(pages))
        prompt = values["prompt"]
        if attempt.spend.charges:
            attempt.checkpoint(attempt)
            attempt.afford(guessed_cost(self.arm.prices, len(prompt)) or 0)
        attempt.prompts.append(prompt)
        body = self._body(values, named_keys(self.arm), attempt.brief, attempt.slot.repetition)
        reply = self._client.post(body, len(prompt), attempt.spend, deadline, attempt.brief.diff)
        attempt.review.model = reply.model or attempt.review.model
        reply.refuse_truncation(prompt)
        return reply

    def _take(self, reply: Reply, attempt: Attempt) -> None:
        attempt.outputs.append(reply.text)
        prose = self._template.prose(attempt.brief)
        whole, page = attempt.review, Review(failure=reply.failure) if reply.failure else self._read(reply, prose)
        relocate(page, attempt.brief.paths, frozen=paths_at_hand(attempt.brief.repository, attempt.brief.head))
        whole.claims += page.claims
        whole.passages += page.passages
        whole.left_out += page.left_out
        whole.failure = page.failure
        for flag in ("format_compliant", "treatment_delivered"):
            if getattr(page, flag) is not None and getattr(whole, flag) is not False:
                setattr(whole, flag, getattr(page, flag))
        if page.queue_seconds is not None:
            whole.queue_seconds = (whole.queue_seconds or 0) + page.queue_seconds
        add_metrics(whole.metrics, page.metrics | {"main_pages": 1})

    @abstractmethod
    def _body(self, values: dict[str, str], keys: dict[str, str], brief: Brief, repetition: int) -> dict[str, Any]: ...

    @abstractmethod
    def _read(self, reply: Reply, prose: Prose) -> Review: ...


class ModelReviewer(ServedReviewer):
    def __init__(self, name: str, arm: ModelArm, store: Store, redact: Redactor) -> None:
        super().__init__(model_client(arm, redact), store)

    def _body(self, values: dict[str, str], keys: dict[str, str], brief: Brief, repetition: int) -> dict[str, Any]:
        return self._client.body(values["prompt"], keys)

    def _read(self, reply: Reply, prose: Prose) -> Review:
        return read_answer(reply.text, prose=prose)


def _smaller(pages: list[str], failure: Failure) -> list[str]:
    """The pages that are left, cut to half the size of the first, which did not fit."""
    size = max(len(pages[0]) // 2, _SMALLEST_PAGE)
    smaller = [part for page in pages for part in paginate(page, size)]
    if len(smaller[0]) >= len(pages[0]):
        raise failure
    return smaller
