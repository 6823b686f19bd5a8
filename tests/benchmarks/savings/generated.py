"""Rates generated studies of 100 cases, in which the challenger is clearly better, until a look settles them."""

import random
import tempfile
from collections import Counter
from math import comb
from pathlib import Path

import numpy as np

from reviewbench.concerns.dedup import deduplicate
from reviewbench.store.study_store import Store
from tests.analysis.simulation import Reviewer, simulate
from tests.benchmarks.savings.team import Team, Truth, show, stored_findings
from tests.support import cli, cli_json, write_tables

STUDIES = 10
CASES = 100
REPETITIONS = 2
BETTER = Reviewer(catches=0.85, errs=0.12, seconds=70)
PROTOCOL = 'baseline = "baseline"\n[adoption]\n[looks]\n'
# With these, proposals are wrong somewhat more often than on Martian's findings.
CASE_WORDS, TOPIC_WORDS, WORDS_KEPT = 40, 10, (0.55, 1)


def made_up_word(dice):
    return "".join(dice.choice("bdfgklmnprstvz") + dice.choice("aeiou") for _ in range(3))


def tables_of(snapshot, dice):
    """A concern is about some of its case's words, and each wording of it swaps some for words of its own."""
    vocabulary = [[made_up_word(dice) for _ in range(CASE_WORDS)] for _ in snapshot.cases]
    topics = [dice.sample(vocabulary[concern.case], TOPIC_WORDS) for concern in snapshot.concerns]

    def wording(concern):
        kept = dice.uniform(*WORDS_KEPT)
        return " ".join(word if dice.random() < kept else made_up_word(dice) for word in topics[concern]) + "."

    def key(run):
        return {"case": snapshot.cases[run.case].name, "arm": run.arm, "repetition": run.repetition}

    return {
        "cases": [{"case": case.name} for case in snapshot.cases],
        "runs": [
            key(run) | {"status": run.status, "seconds": run.seconds, "cost_usd": run.cost_usd} for run in snapshot.runs
        ],
        "references": [
            {"case": snapshot.cases[concern.case].name, "reference": f"r{found}", "text": wording(at)}
            | {"category": concern.category, "severity": concern.severity}
            for at, concern in enumerate(snapshot.concerns)
            for found in concern.references
        ],
        "findings": [
            key(snapshot.runs[each.run]) | {"finding": f"f{at}", "text": wording(each.concern)}
            for at, each in enumerate(snapshot.findings)
        ],
    }


def truths_of(snapshot):
    def truth(concern):
        found = frozenset(f"r{each}" for each in concern.references)
        return Truth(concern.name, concern.verdict == "supported", found, concern.severity or "medium")

    return {f"f{at}": truth(snapshot.concerns[each.concern]) for at, each in enumerate(snapshot.findings)}


def proposal_scores(rows, truths):
    def pairs(labels):
        return sum(comb(size, 2) for size in Counter(labels).values())

    right = pairs((row.concern_id, truths[row.name]) for row in rows)
    return {
        "proposals' precision": right / pairs(row.concern_id for row in rows),
        "proposals' recall": right / pairs(truths.values()),
    }


def rate_once(folder, seed, lead_matches):
    snapshot = simulate(np.random.default_rng(seed), CASES, Reviewer(), BETTER, REPETITIONS).snapshot
    dice, truths = random.Random(seed), truths_of(snapshot)
    (folder / "study").mkdir(parents=True)
    (folder / "study" / "study.toml").write_text(PROTOCOL, encoding="utf-8")
    study = Store.open(folder / "study")
    cli("import", study.folder, write_tables(folder / "tables", **tables_of(snapshot, dice)))
    deduplicate(study)
    rows = stored_findings(study)
    work = Team(study, truths, dice, lead_matches).finish()
    looked, report = cli_json("look", study.folder), cli_json("report", study.folder)
    study.engine.dispose()
    return work | {
        "three for each finding": 3 * len(rows),
        "times fewer": 3 * len(rows) / work["all"],
        "findings a concern": len(rows) / len(set(truths.values())),
        **proposal_scores(rows, truths),
        "settled": looked["result"] == "settled",
        "settled at the first look": looked["result"] == "settled" and looked["looks_taken"] == 1,
        "adopted": report["decision"]["challenger"]["outcome"] == "adopt",
    }


def measure(label, lead_matches):
    with tempfile.TemporaryDirectory() as folder:
        results = [rate_once(Path(folder) / str(seed), seed, lead_matches) for seed in range(1, STUDIES + 1)]
    show(f"{label}, in {STUDIES} studies", results)
    usual, given = (sum(result[name] for result in results) for name in ("three for each finding", "all"))
    fivefold = sum(result["times fewer"] >= 5 for result in results)
    print(f"  Over all of them, {usual / given:.2f} times fewer verdicts. Five times fewer or better in {fivefold}.")


def main():
    measure("A lead who does not rate matches", lead_matches=True)
    measure("The raters match", lead_matches=False)
