"""Runs a peer's server on loopback, and gives it the findings of a generated study."""

import os
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from tests.support import read_csv

PASSWORD = "only-for-this-benchmark"


def items_of(tables):
    return [{"id": row["finding"], "text": row["text"]} for row in read_csv(tables / "findings.csv")]


@contextmanager
def peer_server(command, port, folder, **settings):
    """Yields a client once the first page has come. Whatever the peer writes stays in the folder."""
    homes = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))
    log = folder / "peer.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=folder, env=os.environ | homes | settings, stdout=output, stderr=output
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600) as client,
    ):
        try:
            while not _answers(client):
                assert server.poll() is None, log.read_text()
                time.sleep(0.02)
            yield client
        finally:
            server.kill()


def _answers(client):
    with suppress(httpx.TransportError):
        return client.get("/", follow_redirects=True).is_success
    return False
