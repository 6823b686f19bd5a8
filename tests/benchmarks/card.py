"""Key to next card, beside Potato in the same run: python -m tests.benchmarks.card [--potato VENV] [SIZE...]

One clock times both, on the same findings. Ours also waits for the cited line of the next card's diff.
"""

import argparse
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from reviewbench.store.study_store import Store
from tests.benchmarks.key_clock import clocked_page, label, time_verdicts, wait_for_item
from tests.benchmarks.peers.potato import time_potato
from tests.benchmarks.studies import write_study_tables
from tests.browser.serving import Server, launch_chromium
from tests.support import cli


def time_ours(browser, tables, folder, verdicts):
    study = Store.create(folder, raters=3)
    cli("import", study.folder, tables)
    cli("dedup", study.folder)
    started = time.perf_counter()
    server = Server(study)
    try:
        with server.client() as client:
            client.get("/")
        first_page = time.perf_counter() - started
        page = clocked_page(browser, ".rb:has(.row.cited) [data-testid=claim]")
        started = time.perf_counter()
        page.goto(server.link("simulated-1"))
        wait_for_item(page)
        first_card = time.perf_counter() - started
        return {
            "start_to_first_page_s": round(first_page, 2),
            "sign_in_to_first_card_s": round(first_card, 2),
            **time_verdicts(page, verdicts),
        }
    finally:
        server.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2145, 100_000])
    parser.add_argument("--verdicts", type=int, default=40)
    parser.add_argument("--potato", metavar="VENV", type=Path, help="an environment with potato-annotation installed")
    arguments = parser.parse_args()
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
            tables = write_study_tables(Path(scratch, "tables"), size, label=label)
            with launch_chromium(playwright) as browser:
                ours = time_ours(browser, tables, Path(scratch, "study"), arguments.verdicts)
            print(size, "ReviewBench", ours, flush=True)
            if arguments.potato:
                with launch_chromium(playwright) as browser:
                    theirs = time_potato(arguments.potato, browser, tables, Path(scratch, "potato"), arguments.verdicts)
                print(size, "Potato", theirs, flush=True)


if __name__ == "__main__":
    main()
