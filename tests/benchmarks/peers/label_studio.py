"""Label Studio's import, on a server that is already running."""

import secrets
import time

from tests.benchmarks.peers.peer_server import PASSWORD, items_of, peer_server
from tests.browser.serving import free_port
from tests.support import S, U, X

CHOICES = "".join(f'<Choice value="{verdict}"/>' for verdict in (S, U, X))
SCREEN = f'<View><Text name="claim" value="$text"/><Choices name="verdict" toName="claim">{CHOICES}</Choices></View>'
NO_OUTSIDE_REQUESTS = {
    "COLLECT_ANALYTICS": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
}


def import_seconds(venv, tables, folder):
    folder.mkdir()
    port, token = free_port(), secrets.token_hex(16)
    command = [venv.absolute() / "bin/label-studio", "start", "--no-browser", "--data-dir", folder]
    command += ["--internal-host", "127.0.0.1", "--port", str(port), "--enable-legacy-api-token", "--user-token", token]
    command += ["--username", "lead@example.com", "--password", PASSWORD]
    tasks = [{"data": item} for item in items_of(tables)]
    with peer_server(command, port, folder, **NO_OUTSIDE_REQUESTS) as client:
        client.cookies.clear()
        client.headers["authorization"] = f"Token {token}"
        project = client.post("/api/projects", json={"title": "Benchmark", "label_config": SCREEN}).raise_for_status()
        started = time.perf_counter()
        imported = client.post(f"/api/projects/{project.json()['id']}/import", json=tasks).raise_for_status()
        seconds = time.perf_counter() - started
    assert imported.json()["task_count"] == len(tasks)
    return seconds
