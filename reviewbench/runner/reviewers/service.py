"""Any HTTP service that takes a prompt and answers with comments."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from reviewbench.domain.protocol.arm_settings import HttpArm
from reviewbench.domain.vocabulary import CostBasis
from reviewbench.intake.outputs.findings_json import add_account, read_findings
from reviewbench.intake.outputs.model_answers import Prose, read_answer
from reviewbench.intake.outputs.review import Review
from reviewbench.intake.outputs.token_usage import amount, openai_tokens
from reviewbench.intake.tables.run_outcomes import reported_end
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.briefing.review_prompts import filled, placeholders
from reviewbench.runner.models.client import Client, Reply
from reviewbench.runner.reviewers.served import ServedReviewer
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure
from reviewbench.support.http.keys import Redactor
from reviewbench.support.http.transport import Response
from reviewbench.support.json_text import dig

_ACCOUNT = ("queue_seconds", "treatment_delivered", "metrics", "phases")


class ServiceClient(Client):
    arm: HttpArm

    def __init__(self, arm: HttpArm, redact: Redactor) -> None:
        super().__init__(arm, redact)
        self.url = arm.url

    def body(self, prompt: str, keys: Mapping[str, str], **values: str) -> dict[str, Any]:
        return {name: filled(value, {**values, **keys, "prompt": prompt}) for name, value in self.arm.body.items()}

    def read(self, response: Response) -> Reply:
        body, model = response.body, dig(response.body, "model")
        basis = CostBasis.BILLED if dig(body, "cost_basis") == CostBasis.BILLED else CostBasis.ESTIMATED
        tokens = openai_tokens(dig(body, "usage"))
        reply = Reply(response.text, model if isinstance(model, str) else None, tokens, amount(body, "cost_usd"), basis)
        if response.status == HTTPStatus.ACCEPTED:
            reply.failure = Failure(Cause.NOT_REVIEWED, "HTTP 202: the service took the job, and had not finished it")
        # With an empty findings_at, the reply itself may be an answer in prose.
        elif body is None and self.arm.findings_at:
            reply.failure = Failure(Cause.UNPARSEABLE, "the reply is not JSON", slip=True)
        return reply


class ServiceReviewer(ServedReviewer):
    arm: HttpArm

    def __init__(self, name: str, arm: HttpArm, store: Store, redact: Redactor) -> None:
        if not placeholders(json.dumps(arm.body)) & {"prompt", "diff", "context"}:
            raise UserError("Its body has neither {prompt} nor {diff}, so the change would never be delivered.")
        self._service = ServiceClient(arm, redact)
        super().__init__(self._service, store)

    def _body(self, values: dict[str, str], keys: dict[str, str], brief: Brief, repetition: int) -> dict[str, Any]:
        return self._service.body(**values, keys=keys, case=brief.case, repetition=str(repetition))

    def _read(self, reply: Reply, prose: Prose) -> Review:
        try:
            body = json.loads(reply.text)
        except (ValueError, RecursionError):
            return read_answer(reply.text, prose=prose)
        items = dig(body, self.arm.findings_at)
        if items is None and "findings_at" not in self.arm.model_fields_set:
            items = dig(body, "findings")
        if isinstance(items, dict) and prose is Prose.WHOLE:
            items = json.dumps(items, ensure_ascii=False)
        if isinstance(items, str):
            review = read_answer(items, prose=prose)
        elif isinstance(items, list):
            review = read_findings(items, self.arm.fields)
            # A service's own names for the fields are its format.
            review.format_compliant = not review.failure
        else:
            problem = f"the reply has no list at '{self.arm.findings_at}'"
            return Review(failure=Failure(Cause.UNPARSEABLE, problem, slip=True), format_compliant=False)
        account = {name: value for name in _ACCOUNT if (value := dig(body, name)) is not None}
        # A job's status may stand at any level above its findings.
        steps = self.arm.findings_at.split(".")
        for level in (dig(body, ".".join(steps[:depth])) for depth in range(len(steps))):
            if isinstance(level, dict) and (end := reported_end(level, has_findings=bool(review.claims))):
                account["status"], account["error"] = end
        return add_account(review, account)
