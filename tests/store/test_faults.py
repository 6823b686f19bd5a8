import os
import random
import secrets
import subprocess
import sys

import pytest

from tests.benchmarks import kills
from tests.browser.serving import Server
from tests.rating.simulated import concerns_study, rating_rows
from tests.support import sqlite_only


@pytest.mark.parametrize("victim", kills.VICTIMS)
def test_a_kill_leaves_the_study_whole(victim, tmp_path):
    study, _ = victim(tmp_path, random.Random(1))
    kills.assert_whole(study)


def answer(ticket, evidence=""):
    return {"answers": [{"id": secrets.token_hex(8), "ticket": ticket, "verdict": "unsupported", "evidence": evidence}]}


@sqlite_only
def test_with_no_room_to_write_nothing_is_acknowledged_and_it_is_saved_once_there_is(make_study):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("limiting another process's files needs Linux")
    server = Server(concerns_study(make_study, 2))
    try:
        with server.client("rater-1") as client:
            first, second = (
                answer(ticket, "x" * 90_000) for ticket in client.post("/api/deck", json={}).json()["order"]
            )
            assert client.post("/api/answers", json=first).status_code == 200
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
            assert client.post("/api/answers", json=second).status_code == 503
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            assert len(rating_rows(server.study)) == 1
            assert client.post("/api/answers", json=second).json()["refused"] == {}
    finally:
        server.kill()
    assert len(rating_rows(server.study)) == 2
    kills.assert_whole(server.study)


def test_two_servers_never_deal_one_card_twice(make_study):
    study = concerns_study(make_study, 12, raters=1)
    servers = [Server(study), Server(study)]
    try:
        with servers[0].client("rater-1") as first, servers[1].client("rater-2") as second:
            for _ in range(6):
                decks = [(client, client.post("/api/deck", json={}).json()["order"]) for client in (first, second)]
                for client, order in decks:
                    client.post("/api/answers", json=answer(order[0])).raise_for_status()
    finally:
        for server in servers:
            server.kill()
    assert sorted(row.finding_id for row in rating_rows(study)) == list(range(1, 13))


@sqlite_only
def test_a_command_that_cannot_write_its_files_says_so_and_leaves_none(tmp_path):
    resource = pytest.importorskip("resource")
    result = subprocess.run(
        [sys.executable, "-m", "reviewbench", "init", tmp_path / "study"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (1, "Error: File too large.\n")
    assert not (tmp_path / "study").exists()
