"""Potato, set up for one key a verdict."""

import json
import random
import time
from statistics import median

from tests.benchmarks.key_clock import clocked_page, time_verdicts, wait_for_item
from tests.benchmarks.peers.peer_server import PASSWORD, items_of, peer_server
from tests.browser.serving import free_port
from tests.support import S, U, X

# Potato hands a rater their whole share on signing up, so a larger share would only slow it.
MOST_PER_RATER = 2145
SETTINGS = {
    "annotation_task_name": "Benchmark",
    "admin_api_key": PASSWORD,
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


def potato_server(venv, items, folder):
    folder.mkdir()
    (folder / "items.jsonl").write_text("".join(f"{json.dumps(item)}\n" for item in items))
    # JSON is YAML.
    (folder / "config.yaml").write_text(json.dumps(SETTINGS))
    port = free_port()
    command = [venv.absolute() / "bin/potato", "start", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
    return peer_server(command, port, folder)


def agreement_seconds(venv, tables, folder, ratings):
    """The median time of its agreement figure, once three raters have given so many ratings through its API."""
    dice, raters = random.Random(1), SETTINGS["num_annotators_per_item"]
    items = items_of(tables)[: ratings // raters]
    with potato_server(venv, items, folder) as client:
        for rater in range(raters):
            client.cookies.clear()
            client.post("/register", data={"email": f"simulated-{rater}", "pass": PASSWORD}, follow_redirects=True)
            for item in items:
                verdict = dice.choice([S, S, S, U])
                answer = {"instance_id": item["id"], "annotations": {f"verdict:{verdict}": verdict}}
                client.post("/updateinstance", json=answer).raise_for_status()
        # This is by far the quicker of its two routes to the figure.
        replies = [client.get("/admin/iaa", headers={"X-API-Key": PASSWORD}) for _ in range(5)]
    assert replies[0].json()["n_overlap_items"] == len(items), replies[0].text
    return median(reply.elapsed.total_seconds() for reply in replies)


def time_potato(venv, browser, tables, folder, verdicts):
    server = potato_server(venv, items_of(tables), folder)
    started = time.perf_counter()
    with server as client:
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
