import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from reviewbench.domain.vocabulary import Role
from tests.browser.screens import claim, press, saved
from tests.browser.serving import free_port
from tests.rating.simulated import concerns_study, rating_rows
from tests.support import ROOT, cli


@pytest.fixture
def proxy(tmp_path):
    """Start nginx with the manual's own server block, on loopback."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not nginx:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    started = []

    def start(port, upstream):
        certificate = ["-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
        files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
        subprocess.run(["openssl", "req", *certificate, *files], cwd=tmp_path, check=True, capture_output=True)
        block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/hosting.md").read_text(), re.DOTALL)[1]
        block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8501", f":{upstream}")
        block = block.replace("/etc/ssl/reviewbench", str(tmp_path))
        folders = "".join(
            f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid {tmp_path}/nginx.pid; events {{}}\n"
            f"http {{ access_log {tmp_path}/access.log; {folders}\n{block}}}"
        )
        started.append(subprocess.Popen([nginx, "-e", tmp_path / "error.log", "-c", tmp_path / "nginx.conf"]))
        while started[-1].poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return
            time.sleep(0.05)
        pytest.fail((tmp_path / "error.log").read_text())

    yield start
    for process in started:
        process.terminate()
        process.wait()


def test_behind_a_tls_proxy(make_study, serve, proxy, new_page, tmp_path):
    study, port = concerns_study(make_study, 2), free_port()
    server = serve(study, "--public-url", f"https://127.0.0.1:{port}")
    proxy(port, server.port)
    link = cli("invite", study.folder, "rater-1").strip()
    assert link.startswith(f"https://127.0.0.1:{port}/join/")

    page = new_page(ignore_https_errors=True)
    page.goto(link)
    expect(claim(page)).to_be_visible()
    press(page, "2")
    saved(page)
    assert len(rating_rows(study)) == 1
    (cookie,) = (cookie for cookie in page.context.cookies() if cookie["name"].startswith("reviewbench"))
    assert cookie["secure"] and cookie["httpOnly"]

    server.kill()
    assert page.goto(link).status == 502
    logs = [(tmp_path / "access.log").read_text(), (tmp_path / "error.log").read_text(), server.log.read_text()]
    assert "/api/answers" in logs[0]
    assert link.rpartition("/")[2] not in "".join(logs)


def test_two_studies_on_one_host_keep_their_sign_ins_and_outboxes_apart(make_study, serve, new_page):
    first, second = (serve(concerns_study(make_study, 3)) for _ in range(2))
    page = new_page()
    page.goto(second.link("rater-1"))
    page.goto(first.link("rater-1"))
    expect(claim(page)).to_be_visible()
    first.kill()
    press(page, "2")
    expect(page.locator(".save-state")).to_contain_text("1 waiting")
    page.goto("about:blank")

    # The second study now takes the first one's address, and so its localStorage.
    second.kill()
    second.port = first.port
    second.start()
    page.goto(first.url)
    expect(claim(page)).to_be_visible()
    press(page, "3")
    saved(page)
    page.goto("about:blank")
    second.kill()
    first.start()
    page.goto(first.url)
    expect(page.get_by_text("1 done")).to_be_visible()
    assert [[row.verdict for row in rating_rows(server.study)] for server in (first, second)] == [
        ["unsupported"],
        ["unresolved"],
    ]


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="this system does not list loaded libraries")
def test_nobodys_first_page_waits_for_the_numerical_libraries(make_study, serve, sign_in):
    server = serve(concerns_study(make_study, 2))
    rater, lead = sign_in(server, "rater-1"), sign_in(server, "lead-1", Role.LEAD)
    expect(claim(rater)).to_be_visible()
    expect(lead.get_by_text("Audit log")).to_be_visible()
    loaded = {part for mapped in psutil.Process(server.process.pid).memory_maps() for part in Path(mapped.path).parts}
    assert loaded & {"pydantic_core", "numpy", "pandas", "pyarrow", "scipy"} == {"pydantic_core"}
    icon = rater.request.get(rater.locator("link[rel~=icon]").evaluate("(link) => link.href"))
    assert icon.headers["content-type"] == "image/svg+xml"
