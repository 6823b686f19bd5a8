"""The user's own Python function. It has a process of its own, so that it can be timed out and sees no study."""

import json
from pathlib import Path
from typing import Any

from reviewbench.domain.protocol.arm_settings import PythonArm
from reviewbench.intake.outputs.review import Review
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.reviewers import function_host
from reviewbench.runner.reviewers.program import ProcessReviewer, text_digest
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Failure, Stop
from reviewbench.support.http.keys import Redactor


class FunctionReviewer(ProcessReviewer):
    def __init__(self, name: str, arm: PythonArm, store: Store, redact: Redactor) -> None:
        # -P keeps the code under review off the import path.
        command = ["{python}", "-P", "-B", function_host.__file__, "{study}", arm.function, "{output}"]
        super().__init__(name, arm, command, store, redact)
        module = arm.function.rpartition(":")[0]
        self._names_a_file = module.endswith(".py")
        self._file = store.folder / (module if self._names_a_file else Path(*module.split(".")).with_suffix(".py"))

    def files(self) -> dict[str, Any]:
        inherited = {name: value for name, value in super().files().items() if name != function_host.__file__}
        return inherited | ({"function": text_digest(self._file)} if self._file.is_file() else {})

    def check(self) -> None:
        if self._names_a_file and not self._file.is_file():
            raise UserError(f"There is no file {self._file}.")
        super().check()

    def _stdin(self, brief: Brief, values: dict[str, str]) -> str:
        given = {name: values[name] for name in ("case", "arm", "base", "head", "prompt", "checkout")}
        return json.dumps(given | brief.documents | {"repetition": int(values["repetition"]), "diff": brief.diff})

    def _judge_exit(self, code: int, review: Review, stderr: str) -> None:
        if code == function_host.NOT_LOADED:
            review.failure = Failure(Stop.SETUP, f"the function could not be loaded: {stderr}")
        else:
            super()._judge_exit(code, review, stderr)
