"""Calls a `python` arm's function. Run as a script, with only the standard library."""

import importlib
import json
import runpy
import sys
from collections.abc import Coroutine, Iterator
from pathlib import Path

NOT_LOADED = 78


def main(study: str, function: str, output: str) -> None:
    source, _, name = function.rpartition(":")
    is_file = source.endswith(".py")
    sys.path.insert(0, str(Path(study, source).parent) if is_file else study)
    try:
        review = (runpy.run_path(str(Path(study, source))) if is_file else vars(importlib.import_module(source)))[name]
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        sys.exit(NOT_LOADED)
    answer = review(json.load(sys.stdin))
    if isinstance(answer, Coroutine):
        answer = importlib.import_module("asyncio").run(answer)
    if isinstance(answer, list | tuple | Iterator):
        answer = {"findings": list(answer)}
    text = answer if isinstance(answer, str) else json.dumps(answer, default=str)
    Path(output).write_text(text, encoding="utf-8", errors="replace")


if __name__ == "__main__":
    main(*sys.argv[1:])
