"""A command line, such as a linter or an agent."""

from reviewbench.domain.protocol.arm_settings import CommandArm
from reviewbench.intake.outputs.model_answers import Prose
from reviewbench.intake.outputs.review import Review
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.reviewers.program import ProcessReviewer
from reviewbench.store.study_store import Store
from reviewbench.support.http.keys import Redactor


class CommandReviewer(ProcessReviewer):
    arm: CommandArm

    def __init__(self, name: str, arm: CommandArm, store: Store, redact: Redactor) -> None:
        super().__init__(name, arm, arm.command, store, redact)

    def _parse(self, text: str, prose: Prose) -> Review:
        if self.arm.format == "rdjsonl" and not text.strip():
            return Review(from_linter=True, format_compliant=True)
        return super()._parse(text, prose)

    def _succeeded(self, code: int, review: Review) -> bool:
        if self.arm.success_codes is not None:
            return code in self.arm.success_codes
        return code == 0 or (code == 1 and review.from_linter and bool(review.claims or review.left_out))

    def _stdin(self, brief: Brief, values: dict[str, str]) -> str:
        return {"diff": super()._stdin(brief, values), "prompt": values["prompt"], "nothing": ""}[self.arm.stdin]
