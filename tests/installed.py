"""Checks an installed copy from outside the checkout, with the standard library alone: python tests/installed.py BIN

BIN is the folder that holds its `reviewbench` command. The demo must build, serve each page, take ratings and report.
"""

import json
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path
from urllib.parse import urljoin

PAGES = """
import runpy, sys
from pathlib import Path
from reviewbench.support.bundled import bundled
assert Path(sys.prefix) in bundled("pages").parents, "the copy under test must be the installed one"
app = runpy.run_path(str(bundled("app.py")))
names = app["RATING"] | app["SCORING"] | app["LEADING"] | app["BY_ARM"]
assert {path.stem for path in bundled("pages").glob("*.py")} == set(names)
"""


def check(programs, folder):
    def reviewbench(*arguments):
        return subprocess.run(
            [programs / "reviewbench", *arguments], cwd=folder, check=True, stdout=subprocess.PIPE
        ).stdout

    subprocess.run([programs / "python", "-c", PAGES], cwd=folder, check=True)
    command = [programs / "reviewbench", "demo", "sample", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as demo:
        try:
            rater = next(line.strip() for line in demo.stdout if "/join/" in line)
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
            assert b'id="root"' in browser.open(rater, timeout=120).read()
            assert b"export" in browser.open(urljoin(rater, "/assets/rate.js")).read()
        finally:
            demo.terminate()

    before = json.loads(reviewbench("report", "sample", "--json"))
    assert len(before["arms"]) == 3
    reviewbench("report", "sample", "--html", "report.html")
    reviewbench("export", "sample", "public")
    reviewbench("export", "sample", "private", "--private")
    reviewbench("init", "copy")
    reviewbench("import", "copy", "private")
    reviewbench("dedup", "copy")
    assert json.loads(reviewbench("report", "copy", "--json")) == before


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(sys.argv[1]).absolute(), scratch)
    print("The installed copy works.")
