"""A real server in its own process, and a real browser that can reach nothing else."""

import os
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import httpx

from reviewbench.domain.vocabulary import Role
from reviewbench.oversight.invitations import invite
from reviewbench.rating.sign_in import authenticate
from reviewbench.web.sessions import CSRF_HEADER, cookie_name, csrf_token


def find_chromium():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright):
    only_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return playwright.chromium.launch(executable_path=find_chromium(), args=only_loopback)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, study, *options):
        self.study = study
        self.options = options
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = study.folder.with_name(f"{study.folder.name}-server.log")
        self.start()

    def start(self):
        """Returns once the port accepts connections, having sent no request: the server is still cold."""
        command = [sys.executable, "-m", "reviewbench", "serve", self.study.folder, "--port", str(self.port)]
        with self.log.open("a") as log:
            served_before = self.log.read_text().count("Serving")
            self.process = subprocess.Popen([*command, *self.options], stdout=log, stderr=log)
        while self.log.read_text().count("Serving") == served_before:
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def link(self, name, role=Role.RATER):
        return self.url + urlsplit(invite(self.study, name, role)).path

    def client(self, name=None, role=Role.RATER):
        """An HTTP client, signed in if given a name."""
        headers = {}
        if name:
            token = self.link(name, role).rpartition("/")[2]
            csrf = csrf_token(self.study, authenticate(self.study, token))
            headers = {"cookie": f"{cookie_name(self.study)}={token}", CSRF_HEADER: csrf}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=60)
