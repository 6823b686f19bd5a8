"""SIGKILL at random moments: python -m tests.benchmarks.kills [TIMES]

The server, an import, dedup and run take turns. After each kill, the study must be whole, and must finish properly.
"""

import json
import random
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
from sqlalchemy import func, select

from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.study_store import Store
from reviewbench.store.tables import concerns, findings, runs
from tests.benchmarks.studies import write_study_tables
from tests.browser.serving import Server
from tests.rating.simulated import rating_rows
from tests.support import cli, cli_json, write_tables

FINDINGS, RUNS = 3000, 24
OUTPUT = json.dumps({"findings": [{"text": "One."}, {"text": "Two."}]})
COMMAND = json.dumps([sys.executable, "-S", "-c", f"print({OUTPUT!r})"])
ARM = f'repetitions = {RUNS}\n[arms.echo]\nkind = "command"\ncommand = {COMMAND}\n'


def kill_while_working(study, dice, window, *arguments):
    """Kill a command a random time after it has started up. Returns whether it was still running."""
    starting = "from reviewbench.cli.main import main; import reviewbench.store.study_store; print(flush=True); main()"
    command = [sys.executable, "-c", starting, arguments[0], study.folder, *arguments[1:]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        with suppress(subprocess.TimeoutExpired):
            process.wait(dice.uniform(0, window))
        process.kill()
    return process.returncode != 0


def assert_whole(study):
    """The file is sound, and every stored verdict follows from the stored ratings."""
    with study.write() as connection:
        if study.engine.name == "sqlite":
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        before = connection.execute(select(concerns).order_by(concerns.c.id)).all()
        settle_cases(connection, 2, None)
        assert connection.execute(select(concerns).order_by(concerns.c.id)).all() == before


def kill_import(folder, dice):
    study, tables = Store.create(folder / "study"), write_study_tables(folder / "tables", FINDINGS, rated=True)
    killed = kill_while_working(study, dice, 0.7, "import", tables)
    status = cli_json("status", study.folder)
    assert (status["cases"], status["findings"], status["ratings"]) in [(0, 0, 0), (FINDINGS // 15, FINDINGS, FINDINGS)]
    return study, killed


def kill_dedup(folder, dice):
    study = Store.create(folder / "study")
    cli("import", study.folder, write_study_tables(folder / "tables", FINDINGS))
    killed = kill_while_working(study, dice, 1.3, "dedup")
    assert_whole(study)
    cli("dedup", study.folder)
    status = cli_json("status", study.folder)
    assert (status["findings_to_deduplicate"], status["findings"]) == (0, FINDINGS)
    return study, killed


def kill_run(folder, dice):
    study = Store.create(folder / "study")
    (study.folder / "study.toml").write_text(ARM)
    cli("import", study.folder, write_tables(folder / "tables", cases=[{"case": "c1", "context": "Review this."}]))
    killed = kill_while_working(study, dice, 1.3, "run")
    cli("run", study.folder)
    counted = select(runs.c.repetition, runs.c.status, func.count(findings.c.id)).outerjoin(findings)
    with study.read() as connection:
        made = connection.execute(counted.where(runs.c.status != "excluded").group_by(runs.c.id)).all()
    assert sorted(made) == [(repetition, "completed", 2) for repetition in range(1, RUNS + 1)], made
    return study, killed


def kill_server(folder, dice):
    study = Store.create(folder / "study")
    cli("import", study.folder, write_study_tables(folder / "tables", 600))
    server, acknowledged = Server(study), []
    with server.client("rater-1") as client, suppress(httpx.TransportError):
        threading.Timer(dice.uniform(0.1, 1), server.process.kill).start()
        while True:
            for ticket in client.post("/api/deck", json={}).json()["order"]:
                answer = {"id": secrets.token_hex(8), "ticket": ticket, "verdict": "unsupported"}
                assert client.post("/api/answers", json={"answers": [answer]}).json()["refused"] == {}
                acknowledged.append(answer["id"])
    server.kill()
    stored = [row.submission for row in rating_rows(study)]
    # The answer in flight may have been committed and not yet acknowledged.
    assert stored[: len(acknowledged)] == acknowledged and len(stored) <= len(acknowledged) + 1
    return study, True


VICTIMS = (kill_server, kill_import, kill_dedup, kill_run)


def main():
    times, dice, kills = int(sys.argv[1]) if sys.argv[1:] else 100, random.Random(0), Counter()
    started = time.perf_counter()
    while kills.total() < times:
        victim, folder = min(VICTIMS, key=lambda each: kills[each.__name__]), Path(tempfile.mkdtemp())
        study, killed = victim(folder, dice)
        assert_whole(study)
        kills[victim.__name__] += killed
        study.engine.dispose()
        shutil.rmtree(folder)
    print(f"Whole after every kill: {dict(kills)}, in {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
