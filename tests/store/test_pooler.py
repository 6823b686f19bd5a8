"""Studies behind PgBouncer in transaction mode, with one server connection for everyone."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import make_url, text

from reviewbench.domain.vocabulary import Role
from reviewbench.store import tables
from reviewbench.store.engine.postgres import URL_VARIABLE
from reviewbench.store.study_store import Store
from reviewbench.web.sign_in_notice import NO_DATABASE
from tests.browser.serving import Server, find_chromium, free_port, launch_chromium
from tests.intake.loading.stored import rows
from tests.rating.simulated import Rater, concerns_study, rating_rows
from tests.support import U, cli_json, postgres_only

pytestmark = postgres_only


class Pooler:
    def __init__(self, program, folder):
        url, self.port = make_url(os.environ[URL_VARIABLE]), free_port()
        given = {"host": url.host, "port": url.port, "dbname": url.database, "user": url.username}
        variables = {"host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE", "user": "PGUSER"}
        server = {name: given[name] or os.environ.get(variables[name]) for name in given}
        server["password"] = url.password or os.environ.get("PGPASSWORD")
        settings = folder / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\npooled = {' '.join(f'{name}={value}' for name, value in server.items() if value)}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        # It refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self.command = [program, "--quiet", settings]

    def start(self):
        self.process = subprocess.Popen(self.command, user=self.user)
        while self.process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        pytest.fail("PgBouncer did not start")

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def pooler(monkeypatch):
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PgBouncer is not installed")
    with tempfile.TemporaryDirectory() as folder:
        pooler = Pooler(program, Path(folder))
        pooler.start()
        monkeypatch.setenv(URL_VARIABLE, f"postgresql://anyone@127.0.0.1:{pooler.port}/pooled")
        yield pooler
        pooler.stop()


def test_each_study_writes_only_to_its_own_schema(pooler, make_study):
    studies = {"first": make_study(), "second": make_study()}
    # The driver would prepare a statement at its fifth use.
    for number in range(1, 9):
        for name, study in studies.items():
            with study.write() as connection:
                connection.execute(tables.people.insert().values(id=number, name=name, folded_name=str(number)))
    for name, study in studies.items():
        assert [person.name for person in rows(study, tables.people)] == [name] * 8


def test_nothing_is_left_on_the_server_connection(pooler, make_study):
    study = concerns_study(make_study, 8, raters=1)
    Rater(study, "rater-1").rate_all(U)
    with study.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM pg_prepared_statements")) == 0
    plain = study.engine.raw_connection()
    assert "reviewbench" not in plain.execute("SHOW search_path").fetchone()[0]
    plain.close()


def test_two_studies_are_rated_at_once_and_one_is_restored(pooler, make_study, tmp_path):
    studies = [concerns_study(make_study, size, raters=1) for size in (6, 9)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda study: Rater(study, "rater-1").rate_all(U), studies))
    assert [len(rating_rows(study)) for study in studies] == [6, 9]
    restored = Store.restore(studies[0].back_up(), tmp_path / "restored")
    assert cli_json("status", restored.folder)["ratings"] == 6


def test_pages_say_when_the_database_is_down_and_work_once_it_is_back(pooler, make_study):
    server = Server(concerns_study(make_study, 1))
    try:
        link = server.link("rater-1")
        with server.client("lead-1", Role.LEAD) as client:
            pooler.stop()
            for path in ("/", "/progress", "/download/report.json", link):
                response = client.get(path)
                assert (response.status_code, NO_DATABASE in response.text) == (503, True), path
            pooler.start()
            assert client.get("/").status_code == 200
    finally:
        server.kill()
    assert "Traceback" not in server.log.read_text()


@pytest.mark.skipif(not find_chromium(), reason="Chromium is not installed")
def test_a_page_that_is_already_open_says_so_too(pooler, make_study):
    server = Server(concerns_study(make_study, 1))
    try:
        with sync_playwright() as playwright:
            page = launch_chromium(playwright).new_page()
            page.goto(server.link("lead-1", Role.LEAD))
            expect(page.get_by_text("Audit log")).to_be_visible(timeout=60_000)
            pooler.stop()
            page.get_by_role("link", name="Upload").click()
            expect(page.get_by_text(NO_DATABASE)).to_be_visible(timeout=30_000)
    finally:
        server.kill()
