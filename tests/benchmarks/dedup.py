"""Scores proposals and reference suggestions on the martian data set, and times a large study.

Usage: python -m tests.benchmarks.dedup [FINDINGS [PER_CASE]]
With no argument it scores; with a number it times a study of that many findings.
"""

import random
import runpy
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from sqlalchemy import select

from reviewbench.concerns.dedup import deduplicate
from reviewbench.concerns.proposing.similarity import ComparedClaim, reference_scores
from reviewbench.store.study_store import Store
from reviewbench.store.tables import findings
from tests.support import SHARED, cli, read_csv, write_tables

MARTIAN = SHARED / "data" / "martian"
HELD_OUT = "grafana"


def proposed_findings(folder):
    """Martian's findings with their proposed concerns. The matches are never imported."""
    shutil.copytree(MARTIAN, folder / "tables", ignore=shutil.ignore_patterns("matches.csv", "*.json"))
    study = Store.create(folder / "study")
    cli("import", study.folder, folder / "tables")
    deduplicate(study)
    with study.read() as connection:
        stored = {row.name: row for row in connection.execute(select(findings))}
    study.engine.dispose()
    return [
        {**row, "concern": str(stored[row["finding"]].concern_id), "text": stored[row["finding"]].neutral_text}
        for row in read_csv(MARTIAN / "findings.csv")
    ]


def score_proposals(rows):
    return runpy.run_path(str(SHARED / "tools" / "score_dedup.py"))["score"](rows, read_csv(MARTIAN / "matches.csv"))


def score_suggestions(rows):
    """How often the first suggestion is right, in each direction, where a right one exists."""
    matched = {(match["finding"], match["reference"]) for match in read_csv(MARTIAN / "matches.csv")}
    references, concerns = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for reference in read_csv(MARTIAN / "references.csv"):
        references[reference["case"]].append(reference)
    for row in rows:
        concerns[row["case"]][row["concern"]].append(row)
    tally = {"concern for a reference": Counter(), "reference for a concern": Counter()}
    for case, by_id in concerns.items():
        groups = list(by_id.values())
        wordings = [[ComparedClaim(row["text"]) for row in group] for group in groups]
        scores = reference_scores([ComparedClaim(reference["text"]) for reference in references[case]], wordings)
        right = [
            [any((row["finding"], reference["reference"]) in matched for row in group) for group in groups]
            for reference in references[case]
        ]
        for counts, ranks, truths in zip(
            tally.values(), (scores, scores.T), (right, zip(*right, strict=True)), strict=True
        ):
            counts.update(truth[rank.argmax()] for rank, truth in zip(ranks, truths, strict=False) if any(truth))
    return {name: (counts[True], counts.total()) for name, counts in tally.items()}


def print_scores(folder):
    rows = proposed_findings(folder)
    parts = {
        "chosen on": [row for row in rows if not row["case"].startswith(HELD_OUT)],
        "held out": [row for row in rows if row["case"].startswith(HELD_OUT)],
        "all": rows,
    }
    for name, part in parts.items():
        print(name, score_proposals(part), score_suggestions(part))


def print_time(folder, total, per_case):
    """Real wordings, each made distinct by a word of its own, so that no cache flatters the time."""
    texts = [row["text"] for row in read_csv(MARTIAN / "findings.csv")]
    chance = random.Random(1)
    rows = [
        {
            "case": f"case-{number // per_case}",
            "arm": f"arm-{number % 4}",
            "text": f"{texts[number % len(texts)]} in name{chance.randrange(total // 5)}",
            "path": f"src/file{chance.randrange(2)}.py",
            "line": chance.randrange(1, 30),
        }
        for number in range(total)
    ]
    study = Store.create(folder / "study")
    cli("import", study.folder, write_tables(folder / "tables", findings=rows), "--silence", "clean")
    started, processor = time.perf_counter(), time.process_time()
    result = deduplicate(study)
    print(f"{result}: {time.perf_counter() - started:.1f} s, {time.process_time() - processor:.1f} s of processor time")
    study.engine.dispose()


if __name__ == "__main__":
    if not MARTIAN.is_dir():
        sys.exit("Skipped: the shared data sets are not beside this checkout.")
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) > 1:
            print_time(Path(scratch), int(sys.argv[1]), int((sys.argv[2:] or [40])[0]))
        else:
            print_scores(Path(scratch))
