"""Rates Martian's 1,125 findings. They come with matches to references, and with no verdicts or concerns."""

import random
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from reviewbench.concerns.dedup import deduplicate
from reviewbench.store.study_store import Store
from tests.benchmarks.dedup import NO_DATA
from tests.benchmarks.savings.team import Team, Truth, show, stored_findings
from tests.support import cli, cli_json, read_csv

STUDIES = 5


def truths_of(data, rows, dice, strict):
    """Findings that match the same references are one true concern. Nothing says which of the others are the same.

    So they are taken to be grouped as proposed. If `strict`, each that was proposed beside a matched finding is a
    concern of its own, and so is each of the rest as often as a matched finding is misfiled.
    """
    matched, proposed = defaultdict(frozenset), defaultdict(list)
    for match in read_csv(data / "matches.csv"):
        matched[match["finding"]] |= {match["reference"]} - {""}
    for row in rows:
        proposed[row.concern_id].append(matched[row.name])
    known = [[each for each in group if each] for group in proposed.values() if any(group)]
    misfiled = 1 - sum(max(map(group.count, group)) for group in known) / sum(map(len, known))
    true, truths = defaultdict(lambda: dice.random() < 0.5), {}
    for row in rows:
        alone = strict and (any(proposed[row.concern_id]) or dice.random() < misfiled)
        concern, found = (row.concern_id, row.name if alone else None), matched[row.name]
        truths[row.name] = Truth(found, True, found) if found else Truth(concern, true[concern])
    return truths


def rate_once(data, folder, seed, strict):
    shutil.copytree(data, folder / "tables", ignore=shutil.ignore_patterns("matches.csv", "*.json"))
    study, dice = Store.create(folder / "study"), random.Random(seed)
    cli("import", study.folder, folder / "tables")
    deduplicate(study)
    rows = stored_findings(study)
    work = Team(study, truths_of(data, rows, dice, strict), dice).finish()
    report = cli_json("report", study.folder)
    study.engine.dispose()
    cli("init", folder / "as-published")
    cli("import", folder / "as-published", data)
    expected = cli_json("report", folder / "as-published")["arms"]
    right = [abs(report["arms"][arm]["recall"]["value"] - expected[arm]["recall"]["value"]) < 1e-6 for arm in expected]
    return work | {
        "times fewer": 3 * len(rows) / work["all"],
        "concerns proposed": len({row.concern_id for row in rows}),
        "concerns confirmed": report["size"]["concerns"],
        "pending": sum(arm["published"]["pending"] for arm in report["arms"].values()),
        f"arms with the expected recall, of {len(expected)}": sum(right),
    }


def main(data):
    if not data.is_dir():
        return print(NO_DATA)
    for label, strict in (("Unmatched findings grouped as proposed", False), ("Strict", True)):
        with tempfile.TemporaryDirectory() as folder:
            show(label, [rate_once(data, Path(folder) / str(seed), seed, strict) for seed in range(STUDIES)])
    return None
