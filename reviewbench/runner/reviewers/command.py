"""A command line, such as a linter or an agent."""

from pathlib import Path

from reviewbench.domain.protocol.arm_settings import CommandArm
from reviewbench.intake.outputs.linters.located_lines import read_located_lines
from reviewbench.intake.outputs.model_answers import Prose
from reviewbench.intake.outputs.review import Review
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.reviewers.known_programs import (
    AGENTS,
    file_patterns,
    prints_lines,
    programs_in,
    reporting_codes,
)
from reviewbench.runner.reviewers.program import ProcessReviewer
from reviewbench.store.derived.answered_runs import NOT_STARTED
from reviewbench.store.study_store import Store
from reviewbench.support.failures import Cause
from reviewbench.support.http.keys import Redactor


class CommandReviewer(ProcessReviewer):
    arm: CommandArm

    def __init__(self, name: str, arm: CommandArm, store: Store, redact: Redactor) -> None:
        super().__init__(name, arm, arm.command, store, redact)
        self._patterns = file_patterns(arm)
        self._is_codex_review = "review" in arm.command and "codex" in programs_in(arm)

    def review(self, attempt: Attempt) -> None:
        if not (self._patterns and attempt.brief.files) or self._changed_files(attempt.brief):
            super().review(attempt)
            return
        # Given no file, a linter would read the whole repository. A review that did not take place has no time.
        attempt.is_timed = False
        attempt.begin()
        attempt.spend.is_unmetered = True
        attempt.review = Review(from_linter=True, metrics={NOT_STARTED: 1})

    def _needs_checkout(self) -> bool:
        if self.arm.needs_checkout is not None:
            return self.arm.needs_checkout
        return "{files}" in self.arm.command or bool(AGENTS.intersection(programs_in(self.arm)))

    def _reads(self, path: str) -> bool:
        return not self._patterns or self._patterns.match_file(path)

    def _parse(self, text: str, prose: Prose) -> Review:
        if self.arm.format == "rdjsonl" and not text.strip():
            return Review(from_linter=True, format_compliant=True)
        review = super()._parse(text, Prose.SUMMARY if self._is_codex_review else prose)
        if prints_lines(self.arm) and review.failure and review.failure.cause == Cause.UNPARSEABLE:
            return read_located_lines(text, is_expected=True) or review
        return review

    def _output(self, folder: Path) -> str:
        output = super()._output(folder)
        if self.arm.format != "lines" or output.strip():
            return output
        # Compilers report on standard error.
        errors = self._text(folder / "stderr")
        return errors if read_located_lines(errors, is_expected=True) else output

    def _succeeded(self, code: int, review: Review) -> bool:
        if self.arm.success_codes is not None:
            return code in self.arm.success_codes
        has_reported = review.from_linter and bool(review.claims or review.left_out)
        return code == 0 or (has_reported and code in reporting_codes(self.arm))

    def _stdin(self, brief: Brief, values: dict[str, str]) -> str:
        return {"diff": super()._stdin(brief, values), "prompt": values["prompt"], "nothing": ""}[self.arm.stdin]
