"""Key to next card, beside Potato in the same run: python -m tests.benchmarks.card [--potato VENV] [SIZE...]

Both are timed by the shared in-page clock, from the key press to the first frame that shows the next claim. Here the
clock also waits for the cited line of the next card's diff.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from reviewbench.store.study_store import Store
from tests.benchmarks.studies import write_study_tables
from tests.browser.serving import Server, launch_chromium
from tests.support import SHARED, cli

PEERS = SHARED / "tools/peers"
VERDICTS, WARM_UPS, THINK_MS = 40, 2, 700


def time_ours(timing, size):
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        study = Store.create(Path(scratch) / "study", raters=3)
        cli("import", study.folder, write_study_tables(Path(scratch) / "tables", size, label="[F{:06d}] ".format))
        cli("dedup", study.folder)
        started = time.perf_counter()
        server = Server(study)
        try:
            with server.client() as client:
                client.get("/")
            first_page = time.perf_counter() - started
            page = timing.probed_page(launch_chromium(playwright), ".rb:has(.row.cited) [data-testid=claim]", "^[23]$")
            first_card, _ = timing.timed(lambda: (page.goto(server.link("rater-1")), page.wait_for_selector(".cited")))
            titles = set()

            def press(page, key):
                titles.add(page.locator(".about h2").inner_text())
                page.keyboard.press("2" if key == "1" else key)

            samples = timing.rate(page, press, VERDICTS + WARM_UPS, THINK_MS)[WARM_UPS:]
        finally:
            server.kill()
    return {
        "start_to_first_page_s": round(first_page, 2),
        "link_to_first_card_s": first_card,
        "cases_seen": len(titles),
        "verdict_to_next": timing.summarise(samples),
    }


def time_potato(venv, size):
    command = [sys.executable, PEERS / "measure_potato.py", "--venv", venv, "--items", str(size), "--quota", "2145"]
    figures = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return {name: figures[name] for name in ("start_to_first_page_s", "sign_up_to_first_item_s", "verdict_to_next")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2145, 100_000])
    parser.add_argument("--potato", metavar="VENV", help="an environment with potato-annotation installed")
    arguments = parser.parse_args()
    if not PEERS.is_dir():
        sys.exit("Skipped: the shared timing scripts are not beside this checkout.")
    sys.path.insert(0, str(PEERS))
    import timing

    for size in arguments.sizes:
        print(size, "ReviewBench", time_ours(timing, size), flush=True)
        if arguments.potato:
            print(size, "Potato", time_potato(arguments.potato, size), flush=True)


if __name__ == "__main__":
    main()
