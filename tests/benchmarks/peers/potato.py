"""Potato, set up for one key a verdict."""

import json
import time

from tests.benchmarks.key_clock import clocked_page, time_verdicts, wait_for_item
from tests.benchmarks.peers.peer_server import PASSWORD, items_of, peer_server
from tests.browser.serving import free_port
from tests.support import S, U, X

# Potato hands a rater their whole share on signing up, so a larger share would only slow it.
MOST_PER_RATER = 2145
SETTINGS = {
    "annotation_task_name": "Benchmark",
    "task_dir": ".",
    "output_annotation_dir": "answers",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "user_config": {"allow_all_users": True, "users": []},
    "assignment_strategy": "fixed_order",
    "num_annotators_per_item": 3,
    "max_annotations_per_user": MOST_PER_RATER,
    "review_mode": {"enabled": True, "auto_advance": True, "delay_ms": 1},
    "annotation_schemes": [
        {
            "name": "verdict",
            "description": "Does the code support the claim?",
            "annotation_type": "radio",
            "labels": [S, U, X],
            "sequential_key_binding": True,
        }
    ],
}


def time_potato(venv, browser, tables, folder, verdicts):
    folder.mkdir()
    (folder / "items.jsonl").write_text("".join(f"{json.dumps(item)}\n" for item in items_of(tables)))
    # JSON is YAML.
    (folder / "config.yaml").write_text(json.dumps(SETTINGS))
    port = free_port()
    command = [venv.absolute() / "bin/potato", "start", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
    started = time.perf_counter()
    with peer_server(command, port, folder) as client:
        first_page = time.perf_counter() - started
        page = clocked_page(browser, "#instance-text")
        started = time.perf_counter()
        page.goto(str(client.base_url))
        page.locator("#register-tab").click()
        page.locator("#register-email").fill("simulated-1")
        page.locator("#register-pass").fill(PASSWORD)
        page.keyboard.press("Enter")
        wait_for_item(page)
        first_item = time.perf_counter() - started
        return {
            "start_to_first_page_s": round(first_page, 2),
            "sign_in_to_first_card_s": round(first_item, 2),
            **time_verdicts(page, verdicts),
        }
