"""The scripts and settings in the study's folder that a command names."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reviewbench.store.study_folder import PROTOCOL_FILE

STUDY = "{study}"
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".ps1")

# A name with spaces runs to a quote or to the end of its word. In a shell's line, a name ends sooner.
_NAMES = [re.compile(r"""["']?[/\\]([^"'\0]+)"""), re.compile(r"""["']?[/\\]([^"'\0\s;|&<>()`]+)""")]
_AS_SETTINGS = re.compile(r"""(?:conf|config|rcfile|rules|settings)(?:[-_](?:file|path))?[= \0]["']?\Z""", re.I)
_AS_OUTPUT = re.compile(r"""> *["']?\Z""")


def named_files(command: Sequence[str], env: Mapping[str, str], study: Path) -> Iterator[tuple[str, Path]]:
    """Any other file may be one that the arm writes, such as a log or a cache."""
    text = "\0".join([*command, *(f"{name}={value}" for name, value in env.items())])
    for mention in re.finditer(re.escape(STUDY), text):
        before = text[: mention.start()]
        for name in {found[1] for pattern in _NAMES if (found := pattern.match(text, mention.end()))}:
            path = study / name
            is_file = os.path.isfile(path)  # noqa: PTH113 - pathlib's raises if a shell's line is too long for a name
            is_input = is_file and name != PROTOCOL_FILE and not _AS_OUTPUT.search(before)
            if is_input and (_AS_SETTINGS.search(before) or _is_script(path)):
                yield f"{STUDY}/{name}", path


def _is_script(path: Path) -> bool:
    # A virtual environment's programs differ on each machine.
    if (path.parent.parent / "pyvenv.cfg").exists():
        return False
    if path.suffix in SCRIPTS or (not path.suffix and path.stat().st_mode & 0o100):
        return True
    with suppress(OSError), path.open("rb") as file:
        return file.read(2) == b"#!"
    return False
