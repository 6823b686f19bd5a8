"""How long `case --last` takes, as the history and the number of cases grow.

python -m tests.benchmarks.freezing
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reviewbench.support.git import new_repository
from tests.support import cli

SIZES = ((10_000, 100), (10_000, 200), (10_000, 400), (20_000, 100), (40_000, 100))
"""Commits and cases."""
FILES = 500


def history(commits):
    """A stream for fast-import, in which pull requests of two commits alternate with squashes that fix them."""

    def commit(mark, message, *parents, edit):
        file = f"src/part_{edit % FILES // 25}/module_{edit % FILES}.py"
        lines = "".join(f"value_{line} = {edit if line % 10 == 0 else line}\n" for line in range(200))
        links = "".join(f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False))
        header = f"commit refs/heads/review\nmark :{mark}\ncommitter Test <test@example.com> {10**9 + mark} +0000\n"
        return f"{header}data {len(message)}\n{message}\n{links}M 100644 inline {file}\ndata {len(lines)}\n{lines}\n"

    yield commit(1, "Start", edit=0)
    for tip in range(1, commits, 4):
        yield commit(tip + 1, "Begin", tip, edit=tip)
        yield commit(tip + 2, "Finish", tip + 1, edit=tip)
        yield commit(tip + 3, f"Merge pull request #{tip} from team/topic\n\nA change", tip, tip + 2, edit=tip)
        yield commit(tip + 4, f"Fix a wrong value (#{tip + 1})", tip + 3, edit=tip + FILES)


def write_history(folder, commits):
    new_repository(folder).run("fast-import", "--quiet", send="".join(history(commits)).encode())
    return folder


def cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for commits, cases in SIZES:
            repository, study = Path(scratch, f"repo-{commits}"), Path(scratch, f"study-{commits}-{cases}")
            if not repository.exists():
                write_history(repository, commits)
            cli("init", study)
            command = [sys.executable, "-m", "reviewbench", "case", study, "--repo", repository, "--last", str(cases)]
            started, used = time.perf_counter(), cpu_seconds()
            said = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            seconds, used = time.perf_counter() - started, cpu_seconds() - used
            assert f"Froze {cases} cases" in said, said
            print(f"{cases} cases from {commits:,} commits: {seconds:.1f} s with start-up, {used:.1f} s of CPU")


if __name__ == "__main__":
    main()
