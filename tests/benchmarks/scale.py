"""Times each command and page: python -m tests.benchmarks.scale [--label-studio VENV] [--potato VENV] [SIZE...]

Commands run as users run them, start-up included. Pages are timed in Chromium, from the click to their content.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from reviewbench.domain.vocabulary import Role
from reviewbench.store.study_store import Store
from tests.benchmarks.freezing import write_history
from tests.benchmarks.peers import label_studio, potato
from tests.benchmarks.studies import ARMS, write_study_tables
from tests.browser.screens import go_to
from tests.browser.serving import Server, launch_chromium
from tests.rating.simulated import Rater
from tests.runner.support import completion, model_arm, serving
from tests.support import S, U, cli, read_csv, write_tables

PAGES = {
    "Upload": "text=What do you have?",
    "Known defects": ".defects .story",
    "Agreement": "text=First-round agreement",
    "Results": ".summary .headline",
    "Coverage": "[data-opens]",
    "Export": "a[href*=sanitized]",
    "Rate": ".row.cited",
    "Match": "text=/to match/",
    "Resolve": "text=Resolve disagreements",
    "Blinding check": "text=Nothing to guess",
    "Progress": "text=Audit log",
    "Score reviews": ".score :text('to score')",
}
PROTOCOL = f'baseline = "{ARMS[0]}"\n[adoption]\n'
RUBRIC = '[rubric.criteria]\naccuracy = "Is it true?"\n'
PEERS_RATINGS = 6000
PATIENCE_SECONDS = 60
# A small parent keeps this process's own memory out of the child's peak. A failed check exits with 3.
MEASURED = (
    "import resource, subprocess, sys, time; started = time.perf_counter();"
    "assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode in (0, 3);"
    "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
)


def command(*arguments):
    line = [sys.executable, "-S", "-c", MEASURED, sys.executable, "-m", "reviewbench", *arguments]
    seconds, megabytes = subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout.split()
    return f"{float(seconds):.2f} s, {int(megabytes)} MB"


def time_commands(folder, size):
    tables, study = write_study_tables(folder / "tables", size, rated=True), folder / "study"
    ratings = (tables / "ratings.csv").rename(folder / "ratings.csv")
    yield "--help", command("--help")
    yield "init", command("init", study)
    (study / "study.toml").write_text(PROTOCOL)
    yield "import, with diffs", command("import", study, tables)
    yield "dedup", command("dedup", study)
    yield "import, as many ratings", command("import", study, ratings)
    yield "invite", command("invite", study, "rater-1")
    yield "status", command("status", study)
    yield "log", command("log", study)
    yield "report", command("report", study)
    yield "report --json", command("report", study, "--json")
    yield "report --markdown", command("report", study, "--markdown")
    yield "report --html", command("report", study, "--html", folder / "report.html")
    yield "smoke", command("smoke", study)
    yield "left-out", command("left-out", study)
    yield "export", command("export", study, folder / "public")
    yield "export --private", command("export", study, folder / "private", "--private")
    yield "backup", command("backup", study, folder / "backup.db")
    yield "restore", command("restore", folder / "backup.db", folder / "restored")
    Store.create(folder / "follow-up")
    yield "reuse", command("reuse", folder / "follow-up", study)
    repository = write_history(folder / "repository", max(size // 10, 500))
    yield "mine", command("mine", study, "--repo", repository)

    finished = Store.create(folder / "finished", raters=1).folder
    cli("import", finished, tables)
    yield "take-back", command("take-back", finished, "1", "--yes")
    cli("import", finished, write_tables(tables, ratings=one_verdict_each(tables)))
    yield "plan, from a pilot", command("plan", finished)
    with serving(lambda _: completion('{"findings": []}')) as server:
        (finished / "study.toml").write_text(f"raters = 1\n{model_arm(server, name=ARMS[0])}")
        yield "check", command("check", finished, "--arm", ARMS[0])
    yield "case --last 30", command("case", finished, "--repo", repository, "--last", "30")
    yield "arm", command("arm", finished, "lint", "--preset", "ruff")


def one_verdict_each(tables):
    dice = random.Random(1)
    return [
        {"finding": row["finding"], "rater": "simulated-1", "verdict": dice.choice([S, S, S, U])}
        for row in read_csv(tables / "findings.csv")
    ]


def time_page(page, title):
    started = time.perf_counter()
    go_to(page, title)
    # Playwright's own waiting backs off to half a second.
    while not page.locator(PAGES[title]).count():
        assert time.perf_counter() - started < PATIENCE_SECONDS, page.inner_text("body")
        page.wait_for_timeout(10)
    return f"{time.perf_counter() - started:.2f} s"


def time_pages(folder):
    started = time.perf_counter()
    server = Server(Store.open(folder / "study"))
    try:
        with server.client("lead-1", Role.LEAD) as client:
            client.get("/")
        yield "serve, to its first page", f"{time.perf_counter() - started:.2f} s"
        with sync_playwright() as playwright:
            page = launch_chromium(playwright).new_page()
            page.set_default_timeout(1000 * PATIENCE_SECONDS)
            page.goto(server.link("lead-1", Role.LEAD))
            go_to(page, "Results")
            page.get_by_role("button", name="Reveal results by arm").click()
            page.wait_for_selector(PAGES["Results"])
            rater = Rater(server.study, "rater-1")
            for title in ("Agreement", "Results", "Coverage"):
                rater.rate(rater.deck()[0], U)
                yield f"{title} page, after a rating", time_page(page, title)
            for title in PAGES:
                if title == "Score reviews":
                    (folder / "study/study.toml").write_text(PROTOCOL + RUBRIC)
                    server.study.sync_protocol()
                    page.reload()
                    page.wait_for_selector(PAGES["Progress"])
                # As if more had been imported, so that nothing comes from a cache.
                with server.study.write():
                    pass
                yield f"{title} page", time_page(page, title)
        yield "the server afterwards", f"{psutil.Process(server.process.pid).memory_info().rss // 2**20} MB"
    finally:
        server.kill()


def time_label_studio(venv, size):
    with tempfile.TemporaryDirectory() as scratch:
        tables = write_study_tables(Path(scratch, "tables"), size)
        return f"{label_studio.import_seconds(venv, tables, Path(scratch, 'peer')):.2f} s to import {size:,} items"


def time_potato(venv):
    with tempfile.TemporaryDirectory() as scratch:
        tables = write_study_tables(Path(scratch, "tables"), PEERS_RATINGS)
        seconds = potato.agreement_seconds(venv, tables, Path(scratch, "peer"), PEERS_RATINGS)
        return f"{seconds:.2f} s for the agreement of {PEERS_RATINGS:,} ratings"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--label-studio", metavar="VENV", type=Path, help="also time its import of the largest size")
    parser.add_argument("--potato", metavar="VENV", type=Path, help="also time its agreement figure")
    arguments = parser.parse_args()
    columns = []
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append({**dict(time_commands(Path(scratch), size)), **dict(time_pages(Path(scratch)))})
    print(f"| Findings | {' | '.join(f'{size:,}' for size in arguments.sizes)} |\n|---{'|---' * len(columns)}|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(column[name] for column in columns)} |")
    print(f"Load average: {os.getloadavg()[0]:.1f}")
    if arguments.label_studio:
        print("Label Studio:", time_label_studio(arguments.label_studio, arguments.sizes[-1]))
    if arguments.potato:
        print("Potato:", time_potato(arguments.potato))


if __name__ == "__main__":
    main()
