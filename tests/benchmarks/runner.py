"""How close `run` comes to the ideal time, against a loopback model that takes 200 ms.

python -m tests.benchmarks.runner [RUNS]
"""

import sys
import tempfile
import time
from pathlib import Path

from reviewbench.store.study_store import Store
from tests.runner.support import added_file, cases, completion, model_arm, rows, serving, start_runner
from tests.support import cli, write_tables

JOBS = 32
MODEL_SECONDS = 0.2


def slow_model(request):
    time.sleep(MODEL_SECONDS)
    return completion()


def main(runs=1000):
    with tempfile.TemporaryDirectory() as scratch, serving(slow_model) as server:
        folder = Path(scratch, "study")
        folder.mkdir()
        arms = model_arm(server, name="first") + model_arm(server, name="second")
        (folder / "study.toml").write_text(f"repetitions = 5\n{arms}", encoding="utf-8")
        diff = added_file("app.py", [f"value_{line} = compute({line})" for line in range(100)])
        cli("import", folder, write_tables(Path(scratch, "tables"), cases=cases(runs // 10, diff)))
        study = Store.open(folder)
        started = time.perf_counter()
        output, _ = start_runner(study, "--jobs", str(JOBS)).communicate()
        seconds = time.perf_counter() - started
        completed = [run for run in rows(study, "runs") if run.status == "completed"]
        study.engine.dispose()
    assert len(completed) == len(server.requests) == runs, output
    ideal = runs * MODEL_SECONDS / JOBS
    print(
        f"{runs:,} runs, {JOBS} jobs: {seconds:.2f} s with start-up; ideal {ideal:.2f} s; ratio {seconds / ideal:.2f}"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
