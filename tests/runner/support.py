"""Repositories, loopback servers and scripts for the runner's tests."""

import json
import os
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from sqlalchemy import select

from reviewbench.store import tables

FINDING = {"text": "Divides by zero when the list is empty.", "path": "app.py", "line": 2}
ANSWER = json.dumps({"findings": [FINDING]})


def added_file(path, lines):
    body = "".join(f"+{line}\n" for line in lines)
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
    return f"{header}@@ -0,0 +1,{len(lines)} @@\n{body}"


DIFF = added_file("app.py", ["def mean(values):", "    return sum(values) / len(values)"])


def cases(number=1, diff=DIFF, **columns):
    return [{"case": f"c{n}", "diff": diff, **columns} for n in range(1, number + 1)]


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "--initial-branch=main")

    def git(self, *arguments):
        settings = ["-c", "user.name=lead-1", "-c", "user.email=lead-1@example.com"]
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-C", self.folder, *settings, *arguments]
        return subprocess.run(command, check=True, capture_output=True, env=environment).stdout.decode()

    def commit(self, files, message="Change"):
        """None deletes a file."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD").strip()


def reply(body, status=200, **headers):
    return status, body, {name.replace("_", "-"): str(value) for name, value in headers.items()}


def completion(content=ANSWER, finish="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100} if usage is None else usage
    return reply({"model": "served-1", "choices": [choice], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.loads(content) if content else None
        prompt = body["messages"][-1]["content"] if body and "messages" in body else None
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body, prompt=prompt, at=time.monotonic())
        answer = self.server.answer(request)
        if answer is None:
            self.close_connection = True
            return
        status, body, headers = answer
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {**headers, "content-length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests, self._lock = list(replies), [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            answer = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        return answer(request) if callable(answer) else answer

    def handle_error(self, *_):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*_)


@contextmanager
def serving(*replies):
    """Gives the replies in order, then the last one again. One may be a function, or None to hang up."""
    with _Server(replies) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def model_arm(server, more="", *, name="m", kind="openai"):
    return f'[arms.{name}]\nkind = "{kind}"\nbase_url = "{server.url}/v1"\nmodel = "asked-1"\n{more}\n'


def script_arm(code, *arguments, more="", name="tool"):
    command = ["{python}", "-S", "-c", "import json, os, sys\n" + textwrap.dedent(code), *arguments]
    return f'[arms.{name}]\nkind = "command"\ncommand = {json.dumps(command)}\n{more}\n'


def rows(study, table):
    with study.read() as connection:
        return connection.execute(select(tables.metadata.tables[table])).all()


def edit_protocol(study, old, new):
    path = study.folder / "study.toml"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def start_runner(study, *options):
    command = [sys.executable, "-m", "reviewbench", "run", study.folder, *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


ODD_VALUES = [None, True, -1, 0, 2**70, 1.5, float("nan"), "", " ", "\0", "\ud800", "/", "file:", "x" * 600]
ODD_VALUES += [[], [None], [[]], {}, {"text": {}}, "0001-01-01", "@@ -1 +1 @@"]


def damaged(value):
    """Every copy of the value in which one part is an odd value."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: copy} for copy in damaged(part))
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from ([*value[:index], copy, *value[index + 1 :]] for copy in damaged(part))
