"""How long `smoke` takes to score a study and write its files: python -m tests.benchmarks.smoke [SIZE...]"""

import random
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from tests.support import cli, write_tables

WORDS = [f"word{number}" for number in range(2000)]
ARMS, REPETITIONS, FINDINGS_PER_RUN = 4, 5, 5


def measure(folder, findings):
    chance = random.Random(0)
    cases = [f"c{number}" for number in range(findings // (ARMS * REPETITIONS * FINDINGS_PER_RUN))]
    slots = product(cases, range(ARMS), range(1, REPETITIONS + 1), range(FINDINGS_PER_RUN))
    tables = write_tables(
        folder / "tables",
        references=[{"case": case, "reference": n, "text": chance.choice(WORDS)} for case in cases for n in range(3)],
        findings=[
            {"case": case, "arm": f"arm-{arm}", "repetition": number, "text": " ".join(chance.choices(WORDS, k=30))}
            for case, arm, number, _ in slots
        ],
    )
    cli("init", folder / "study")
    cli("import", folder / "study", tables)
    command = [sys.executable, "-m", "reviewbench", "smoke", folder / "study", "--out", folder / "scores"]
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    print(f"{findings:>7,} findings: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or [1_000, 10_000, 100_000]):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), size)
