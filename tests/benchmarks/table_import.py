"""Times `reviewbench import`: python -m tests.benchmarks.table_import [FINDINGS [FORMAT...]]"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reviewbench.store.study_store import Store
from tests.intake.tables.reading import written

FINDINGS_PER_CASE, ARMS = 50, 5

# In a process of its own, so that start-up is timed and making the table does not count toward its memory.
IMPORT = """
import sys, time
from pathlib import Path
from sqlalchemy import Engine, event
from reviewbench.cli.main import commands

moments = []
event.listen(Engine, "begin", lambda _: moments.append(time.perf_counter()))
commands(["import", *sys.argv[1:]], standalone_mode=False)
print(f"write lock {time.perf_counter() - moments[-1]:.1f} s", end="")
if (status := Path("/proc/self/status")).exists():
    print(f", peak {int(status.read_text().split('VmHWM:')[1].split()[0]) / 1000:.0f} MB", end="")
"""


def findings(count):
    """About 450 characters each, with quotes, line breaks and letters beyond ASCII, as real reviews have."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghijklmnop", k=chance.randint(2, 9))) for _ in range(5000)] + ["é", "→"]
    return [
        {
            "finding": f"f{number}",
            "case": f"c{number // FINDINGS_PER_CASE}",
            "arm": f"arm-{number % ARMS}",
            "text": " ".join(chance.choices(words, k=chance.randint(20, 120))) + ', "quoted"\nand more',
            "path": f"src/module_{number % 40}.py",
            "line": number % 500 + 1,
            "end_line": number % 500 + 3,
            "side": "right",
        }
        for number in range(count)
    ]


def measure(count, suffix):
    with tempfile.TemporaryDirectory() as name:
        table, study = Path(name, f"findings.{suffix}"), Path(name, "study")
        table.write_bytes(written(findings(count), suffix))
        Store.create(study).engine.dispose()
        started = time.perf_counter()
        output = subprocess.check_output([sys.executable, "-c", IMPORT, study, table], text=True)
        print(f"{count:>7,} findings, {suffix}: {time.perf_counter() - started:.1f} s, {output.splitlines()[-1]}")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:2] or [1000, 10_000, 100_000]):
        for suffix in sys.argv[2:] or ["csv"]:
            measure(count, suffix)
