"""What is known of the common linters and agents."""

import re
from collections.abc import Container
from pathlib import PureWindowsPath

from pathspec import GitIgnoreSpec

from reviewbench.domain.protocol.arm_settings import CommandArm

AGENTS = {"claude", "codex", "gemini"}

_LANGUAGES = {
    "ruff": ["*.py", "*.pyi", "*.ipynb", "pyproject.toml"],
    **{name: ["*.py", "*.pyi"] for name in ("bandit", "flake8", "mypy", "pylint", "pyright")},
    "eslint": ["*.js", "*.jsx", "*.cjs", "*.mjs", "*.ts", "*.tsx", "*.cts", "*.mts", "*.vue", "*.svelte"],
    "hadolint": ["Dockerfile", "Dockerfile.*", "*.Dockerfile", "Containerfile"],
    "shellcheck": ["*.sh", "*.bash"],
}
_PRINTING_LINES = {"flake8", "mypy", "pylint"}
# Each kind of message sets a bit. 1 is a crash, and 32 a wrong option.
_PYLINT_REPORTS = range(2, 32, 2)


def programs_in(arm: CommandArm) -> list[str]:
    """Any word may name one, after a launcher such as `uvx` or `python -m`."""
    return [re.sub(r"\.(exe|cmd)$|@.*", "", PureWindowsPath(word).name) for word in arm.command]


def file_patterns(arm: CommandArm) -> GitIgnoreSpec | None:
    """None if the command takes every file. A linter reads whatever it is handed as its own language."""
    known = (_LANGUAGES[name] for name in programs_in(arm) if name in _LANGUAGES and "{files}" in arm.command)
    patterns = arm.files or next(known, None)
    return GitIgnoreSpec.from_lines(patterns) if patterns else None


def prints_lines(arm: CommandArm) -> bool:
    return arm.format == "lines" or bool(_PRINTING_LINES.intersection(programs_in(arm)))


def reporting_codes(arm: CommandArm) -> Container[int]:
    """The exit codes by which a linter says that it found something. A usage error may share one of them."""
    return _PYLINT_REPORTS if "pylint" in programs_in(arm) else (1,)
