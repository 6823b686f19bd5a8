"""Reviewers that run as a process, in a fresh checkout."""

import os
import shlex
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from reviewbench.domain.protocol.arm_settings import ProcessArm
from reviewbench.intake.outputs.agent_output import failure_in_log
from reviewbench.intake.outputs.model_answers import Prose
from reviewbench.intake.outputs.output_formats import read_output
from reviewbench.intake.outputs.relative_paths import relocate
from reviewbench.intake.outputs.review import Review
from reviewbench.runner.attempt import Attempt
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.briefing.checkout import check_out
from reviewbench.runner.briefing.review_prompts import Template, fill, named_keys, placeholders
from reviewbench.runner.processes import FOLDER_PREFIX, birth_of, clear_away, refuse_large_output, run_process
from reviewbench.runner.reviewers.named_files import SCRIPTS, named_files
from reviewbench.runner.reviewers.reviewer import PlannedCall, Reviewer
from reviewbench.store.derived.answered_runs import NOT_STARTED
from reviewbench.store.engine.postgres import URL_VARIABLE
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.files import decode, read_bytes
from reviewbench.support.git import plain_environment
from reviewbench.support.hashing import digest
from reviewbench.support.http.keys import Redactor, read_key

_IN_ENVIRONMENT = ("case", "arm", "repetition", "base", "head", "diff", "prompt_file", "output")
_PROGRAM_FILES = (*SCRIPTS, ".toml", ".yaml", ".yml", ".ini", ".cfg")
_STDERR_CHARACTERS = 600


class ProcessReviewer(Reviewer):
    arm: ProcessArm

    def __init__(self, name: str, arm: ProcessArm, command: list[str], store: Store, redact: Redactor) -> None:
        self.arm, self._name, self._command, self._study, self._redact = arm, name, command, store, redact
        self._template = Template(arm, store.folder)
        self._places = {"study": str(store.folder.resolve()), "python": sys.executable}
        # A tool that was installed beside ReviewBench is found without activating the environment.
        self._path = os.pathsep.join(
            [arm.env.get("PATH") or os.environ.get("PATH", ""), str(Path(sys.executable).parent)]
        )

    def files(self) -> dict[str, Any]:
        paths = {argument: Path(fill(argument, self._places)) for argument in self._command}
        own = {name: path for name, path in paths.items() if path.is_absolute() and path.suffix in _PROGRAM_FILES}
        own |= named_files(self._command, self.arm.env, self._study.folder)
        digests = {name: text_digest(path) for name, path in own.items() if path.is_file()}
        return digests | ({"prompt": digest(self._template.text)} if self.arm.prompt_file else {})

    def check(self) -> None:
        if self.arm.api_key_env:
            read_key(self.arm.api_key_env)
        named_keys(self.arm)
        program = fill(self._command[0], self._places)
        is_in_checkout = placeholders(program) or (Path(program).name != program and not Path(program).is_absolute())
        if not is_in_checkout and not shutil.which(program, path=self._path):
            raise UserError(f"The program '{program}' was not found, or is not executable.")
        for argument in self._command[1:]:
            path = Path(fill(argument, self._places))
            is_script = argument.startswith("{study}") and path.suffix in _PROGRAM_FILES
            if is_script and not placeholders(str(path)) and not path.exists():
                raise UserError(f"There is no file {path}.")

    def calls(self, brief: Brief, repetition: int) -> list[PlannedCall]:
        values = self._values(brief, repetition, Path("TEMP"), brief.base or "BASE", brief.head or "HEAD")
        variables = "".join(f"{name}={value}\n" for name, value in self._variables(values).items())
        destination = f"{shlex.join(self._arguments(brief, values))} (in a fresh checkout)"
        content = f"{variables}Standard input:\n{self._stdin(brief, values)}"
        return [PlannedCall(destination, content, len(values["prompt"]))]

    def review(self, attempt: Attempt) -> None:
        folder = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX)).resolve()
        attempt.leftovers["folder"] = str(folder)
        try:
            self._review_in(folder, attempt)
        finally:
            attempt.end()
            clear_away({"folder": str(folder)})

    def _review_in(self, folder: Path, attempt: Attempt) -> None:
        brief = attempt.brief
        checkout = check_out(self._study, brief, folder / "checkout")
        attempt.checkout_gaps = checkout.gaps
        # A diff that cannot be parsed does not say which files it changes.
        lacks_the_change = any(map(self._reads, checkout.lacking)) or bool(
            brief.diff and not (brief.files or brief.repository)
        )
        if lacks_the_change and self._needs_checkout():
            attempt.review.metrics[NOT_STARTED] = 1
            self._end_undelivered(attempt)
            return
        values = self._values(brief, attempt.slot.repetition, folder, checkout.base, checkout.head)
        values |= named_keys(self.arm)
        for name, text in (("change.diff", brief.diff), ("prompt.txt", values["prompt"])):
            (folder / name).write_bytes(text.encode())
        (folder / "stdin").write_bytes(self._stdin(brief, values).encode())
        attempt.prompts.append(values["prompt"])
        arguments = self._arguments(brief, values)
        if arguments[0] == Path(arguments[0]).name:
            arguments[0] = str(Path(shutil.which(arguments[0], path=self._path) or arguments[0]).absolute())
        environment = (
            _inherited_environment() | {"PWD": values["checkout"], "PATH": self._path} | self._variables(values)
        )

        def started(pid: int) -> None:
            attempt.leftovers |= {"pid": pid, "birth": birth_of(pid)}
            attempt.checkpoint(attempt)

        deadline, streams = attempt.begin(), (folder / "stdin", folder / "stdout", folder / "stderr")
        attempt.spend.is_unmetered = True
        try:
            code = run_process(
                arguments,
                folder=folder / "checkout",
                environment=environment,
                streams=streams,
                deadline=deadline,
                started=started,
            )
        except Failure as failure:
            attempt.end()
            if failure.cause != Cause.CUT_OFF:
                self._read(folder, attempt)
            raise
        attempt.end()
        review = self._read(folder, attempt)
        stderr = self._redact.sparing(brief.diff)(self._text(folder / "stderr")).strip()
        if code and (reported := failure_in_log(stderr)):
            review.failure = reported
        else:
            self._judge_exit(code, review, stderr[-_STDERR_CHARACTERS:])
        attempt.delivered = True
        if lacks_the_change and review.from_linter and self.arm.needs_checkout is None and not review.failure:
            self._end_undelivered(attempt)

    def _needs_checkout(self) -> bool:
        """Any other program may work from the diff alone, so its run only records what the checkout lacked."""
        return bool(self.arm.needs_checkout)

    def _end_undelivered(self, attempt: Attempt) -> None:
        attempt.delivered = False
        advice = "If the arm can do without, set needs_checkout = false"
        attempt.review.failure = Failure(Cause.NOT_REVIEWED, f"the checkout lacks {attempt.checkout_gaps}. {advice}")

    def _reads(self, path: str) -> bool:
        return True

    def _changed_files(self, brief: Brief) -> list[str]:
        return [file.new_path for file in brief.files if file.new_path and not file.binary and self._reads(file.path)]

    def _read(self, folder: Path, attempt: Attempt) -> Review:
        text = self._redact.sparing(attempt.brief.diff)(self._output(folder))
        attempt.outputs.append(text)
        review = self._parse(text, self._template.prose(attempt.brief))
        # Without a repository, the checkout does not show which other files exist.
        checkout = folder / "checkout" if attempt.brief.repository else None
        for root in (folder / "checkout", folder):
            relocate(review, attempt.brief.paths, str(root), checkout)
        attempt.spend.charge(review.metrics, review.cost_usd, review.cost_basis)
        attempt.review = replace(review, seconds=review.seconds if self.arm.reports_time else None)
        return attempt.review

    def _output(self, folder: Path) -> str:
        return self._text(folder / "output" if (folder / "output").is_file() else folder / "stdout")

    def _text(self, file: Path) -> str:
        refuse_large_output(file)
        content = file.read_bytes()
        try:
            return decode(content, file.name)
        except UserError:
            # A linter quotes source files in any encoding.
            return content.decode(errors="replace")

    def _parse(self, text: str, prose: Prose) -> Review:
        return read_output(text, prose=prose)

    def _judge_exit(self, code: int, review: Review, stderr: str) -> None:
        cause = review.failure.cause if review.failure else None
        said = f". It said: {stderr}" if stderr else ""
        if not self._succeeded(code, review) and cause in (None, Cause.UNPARSEABLE):
            review.failure = Failure(Cause.CRASHED, f"exit code {code}{said}", slip=True)
        elif review.failure and not isinstance(cause, Stop):
            review.failure.args = (f"{str(review.failure).rstrip('.')}{said}",)

    def _succeeded(self, code: int, review: Review) -> bool:
        return code == 0

    def _stdin(self, brief: Brief, values: dict[str, str]) -> str:
        return brief.diff or values["prompt"]

    def _values(self, brief: Brief, repetition: int, folder: Path, base: str, head: str) -> dict[str, str]:
        return self._places | {
            "case": brief.case,
            "arm": self._name,
            "repetition": str(repetition),
            "base": base,
            "head": head,
            "prompt": self._template.values(replace(brief, base=base, head=head), brief.diff)["prompt"],
            "diff": str(folder / "change.diff"),
            "prompt_file": str(folder / "prompt.txt"),
            "output": str(folder / "output"),
            "checkout": str(folder / "checkout"),
        }

    def _variables(self, values: dict[str, str]) -> dict[str, str]:
        own = {name: fill(value, values) for name, value in self.arm.env.items()}
        return own | {f"REVIEWBENCH_{name.upper()}": values[name] for name in _IN_ENVIRONMENT}

    def _arguments(self, brief: Brief, values: dict[str, str]) -> list[str]:
        # With `./`, no file's name can pass for an option.
        files = [f"./{path}" for path in self._changed_files(brief)]
        return [part for word in self._command for part in (files if word == "{files}" else [fill(word, values)])]


def _inherited_environment() -> dict[str, str]:
    """Without what leads back to the study's folder, or to its database, which holds the references."""
    is_on_postgres = bool(os.environ.get(URL_VARIABLE))
    return {
        name: value
        for name, value in plain_environment().items()
        if name not in ("OLDPWD", "_", URL_VARIABLE) and not (is_on_postgres and name.startswith("PG"))
    }


def text_digest(path: Path) -> str:
    """The same on every system, whatever git did to the file's line endings."""
    return digest(read_bytes(path).replace(b"\r\n", b"\n"))
