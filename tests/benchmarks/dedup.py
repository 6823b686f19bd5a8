"""Scores proposals and reference suggestions on Martian's Code Review Bench, or times a large study of its wordings.

python -m tests.benchmarks.dedup --data FOLDER [FINDINGS [PER_CASE]]
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path

from sqlalchemy import select

from reviewbench.concerns.dedup import deduplicate
from reviewbench.concerns.proposing.proposals import PlacedWording, propose
from reviewbench.concerns.proposing.similarity import ComparedClaim, reference_scores
from reviewbench.store.study_store import Store
from reviewbench.store.tables import findings
from tests.support import SHARED, cli, read_csv, write_tables

MARTIAN = SHARED / "data" / "martian"
THRESHOLDS = [hundredths / 100 for hundredths in range(10, 21)]
NO_DATA = "Skipped: give --data a folder of Code Review Bench's tables. See docs/deduplication.md."


def add_data_option(parser):
    parser.add_argument("--data", metavar="FOLDER", type=Path, default=MARTIAN, help="Code Review Bench, as tables")


def proposed_findings(folder, data=MARTIAN):
    """Martian's findings with their proposed concerns. The matches are never imported."""
    shutil.copytree(data, folder / "tables", ignore=shutil.ignore_patterns("matches.csv", "*.json"))
    study = Store.create(folder / "study")
    cli("import", study.folder, folder / "tables")
    deduplicate(study)
    with study.read() as connection:
        stored = {row.name: row for row in connection.execute(select(findings))}
    study.engine.dispose()
    return [
        {**row, "concern": str(found.concern_id), "text": found.neutral_text, "wording": found.wording}
        for row in read_csv(data / "findings.csv")
        for found in [stored[row["finding"]]]
    ]


def proposed_at(threshold, rows):
    """The same findings, grouped at another threshold."""
    cases = defaultdict(dict)
    for row in rows:
        cases[row["case"]][row["wording"]] = PlacedWording(ComparedClaim(row["text"]), row["wording"])
    concerns = {
        (case, key): group.keys[0]
        for case, wordings in cases.items()
        for group in propose(list(wordings.values()), threshold)
        for key in group.keys
    }
    return [{**row, "concern": concerns[row["case"], row["wording"]]} for row in rows]


def score_proposals(rows, data=MARTIAN):
    """Over the pairs of findings in a case that the matches show to be the same, or to differ."""
    matched, caught, cases = defaultdict(set), defaultdict(set), defaultdict(list)
    for match in read_csv(data / "matches.csv"):
        if match["reference"]:
            matched[match["finding"]].add(match["reference"])
    for row in rows:
        caught[row["case"], row["arm"]].update(matched[row["finding"]])
        cases[row["case"]].append(row)

    def tells_apart(one, other):
        """Its references are all ones that the other finding, or the other's whole arm, is known to lack."""
        theirs = matched[other["finding"]] or caught[other["case"], other["arm"]]
        return bool(matched[one["finding"]]) and matched[one["finding"]].isdisjoint(theirs)

    same, different = [], []
    for one, other in (pair for members in cases.values() for pair in combinations(members, 2)):
        if matched[one["finding"]] & matched[other["finding"]]:
            same.append(one["concern"] == other["concern"])
        elif tells_apart(one, other) or tells_apart(other, one):
            different.append(one["concern"] == other["concern"])
    right, joined = sum(same), sum(same) + sum(different)
    return {
        "findings": len(rows),
        "concerns": len({(row["case"], row["concern"]) for row in rows}),
        "precision": round(right / max(joined, 1), 3),
        "recall": round(right / max(len(same), 1), 3),
        "f1": round(2 * right / max(joined + len(same), 1), 3),
    }


def score_suggestions(rows, data=MARTIAN):
    """How often the first suggestion is right, in each direction, where a right one exists."""
    matched = {(match["finding"], match["reference"]) for match in read_csv(data / "matches.csv")}
    references, concerns = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for reference in read_csv(data / "references.csv"):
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


def print_scores(folder, data):
    rows = proposed_findings(folder, data)
    grouped = {threshold: proposed_at(threshold, rows) for threshold in THRESHOLDS}
    left_out = []
    for project in sorted(set(map(project_of, rows))):
        others = {at: [row for row in found if project_of(row) != project] for at, found in grouped.items()}
        _, chosen = max((score_proposals(found, data)["f1"], at) for at, found in others.items())
        part = [row for row in grouped[chosen] if project_of(row) == project]
        left_out += part
        print(project, "as shipped", score_proposals([row for row in rows if project_of(row) == project], data))
        print(project, f"left out, at {chosen}", score_proposals(part, data))
    print("all as shipped", score_proposals(rows, data), score_suggestions(rows, data))
    print("all left out", score_proposals(left_out, data))


def project_of(row):
    return row["case"].rpartition("-")[0]


def print_time(folder, data, total, per_case):
    """Real wordings, each made distinct by a word of its own, so that no cache flatters the time."""
    texts = [row["text"] for row in read_csv(data / "findings.csv")]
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("findings", nargs="?", type=int, help="time a study of this many findings")
    parser.add_argument("per_case", nargs="?", type=int, default=40)
    add_data_option(parser)
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        sys.exit(NO_DATA)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.findings:
            print_time(Path(scratch), arguments.data, arguments.findings, arguments.per_case)
        else:
            print_scores(Path(scratch), arguments.data)


if __name__ == "__main__":
    main()
