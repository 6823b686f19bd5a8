"""How well `smoke` and `check` do: python -m tests.benchmarks.regression [--data FOLDER] [--checks N]

FOLDER holds martian/ and martian-reworded/, as docs/regression-check.md describes. Without it, only the simulation and
the timing are run. A case's project is its name up to the last hyphen.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from reviewbench.blinding.neutral_wording import neutral_text
from reviewbench.concerns.proposing.proposals import THRESHOLD
from reviewbench.concerns.proposing.similarity import ComparedClaim
from reviewbench.domain.protocol.check_settings import CheckSettings
from reviewbench.domain.records import Run
from reviewbench.intake.outputs.review import Claim
from reviewbench.regression.gate import CheckOutcome, rule_on
from reviewbench.regression.judged_cases import read_judged_cases
from reviewbench.regression.recognition import OWN_WEIGHT, NewRun, RerunCase, recognise
from reviewbench.smoke.matching.closest_claims import closest_claims
from reviewbench.smoke.smoke_scope import choose
from reviewbench.store.study_store import Store
from tests.regression.simulated_checks import World, outcomes
from tests.runner.support import DIFF, completion, model_arm, serving
from tests.support import cli, cli_json, read_csv, write_tables

THRESHOLDS = (0.1, 0.12, THRESHOLD, 0.17, 0.2)
MATCHER_SETTINGS = list(product((THRESHOLD, 0.2), (1, OWN_WEIGHT, 2.5)))
"""For `check`: the threshold, and the weight of the arm's own wordings."""
HALVINGS = 50
WORLDS = {
    "30 cases, 1 repetition": World(),
    "30 cases, 3 repetitions": World(repetitions=3),
    "10 cases, 1 repetition": World(cases=10),
    "100 cases, 1 repetition": World(cases=100),
    "100 cases, 3 repetitions": World(cases=100, repetitions=3),
    "30 cases, every finding a toss of a coin": World(unsteadiness=50),
    "30 cases, a steady arm": World(unsteadiness=0.1),
    "30 cases, only references": World(references=1),
    "30 cases, 3 repetitions, no references or other arm": World(repetitions=3, references=0, other_runs=0),
    "30 cases, 1 repetition, no references or other arm": World(references=0, other_runs=0),
}


def read_reviews(folder):
    """By arm and case: each finding's text, and the references that it was matched to."""
    matched, reviews = defaultdict(set), defaultdict(list)
    for row in read_csv(folder / "matches.csv"):
        matched[row["finding"]].update(filter(None, [row["reference"]]))
    for row in read_csv(folder / "findings.csv"):
        reviews[row["arm"], row["case"]].append((row["text"], matched[row["finding"]]))
    return reviews


def caught(review):
    return set().union(*(references for _, references in review))


def left_out_choices(cases, settings, error):
    """For each case, the setting with the least `error` on the other projects' cases."""
    project = {case: case.rpartition("-")[0] for case in cases}
    best = {
        left_out: min(settings, key=lambda value: error(value, [case for case in cases if project[case] != left_out]))
        for left_out in dict.fromkeys(project.values())
    }
    print(f"  settings chosen without each project: {best}")
    return {case: best[project[case]] for case in cases}


def measure_smoke(store, data, arms, cases):
    reviews, references = read_reviews(data / "martian"), defaultdict(list)
    for row in read_csv(data / "martian/references.csv"):
        references[row["case"]].append(ComparedClaim(row["text"]))
    true = {case: np.array([len(caught(reviews[arm, case])) for arm in arms]) for case in cases}

    def estimate(arm, case, threshold):
        findings = [ComparedClaim(neutral_text(text)) for text, _ in reviews[arm, case]]
        return len(set(closest_claims(findings, references[case], threshold)) - {None})

    def compared(recall, some):
        real = sum(true[case] for case in some) / sum(len(references[case]) for case in some)
        return f"{100 * abs(recall - real).mean():.1f} points off, Spearman {spearmanr(recall, real)[0]:.3f}"

    found = {(t, case): np.array([estimate(arm, case, t) for arm in arms]) for t in THRESHOLDS for case in cases}
    print("smoke")
    chosen = left_out_choices(
        cases, THRESHOLDS, lambda t, some: abs(sum(found[t, case] - true[case] for case in some)).mean()
    )
    projects = {case.rpartition("-")[0] for case in cases}
    parts = {name: [case for case in cases if case.startswith(f"{name}-")] for name in sorted(projects)}
    for name, some in (parts | {"the left-out parts together": cases}).items():
        recall = sum(found[chosen[case], case] for case in some) / sum(len(references[case]) for case in some)
        print(f"  {name}: {compared(recall, some)}")
    scores = cli_json("smoke", store.folder)["arms"]
    print(f"  the command, at {THRESHOLD}: {compared(np.array([scores[a]['flags']['value'] for a in arms]), cases)}")


def measure_check(store, data, arms, cases):
    before, after = read_reviews(data / "martian"), read_reviews(data / "martian-reworded")
    texts = {(row["case"], row["reference"]): row["text"] for row in read_csv(data / "martian/references.csv")}
    scope, replayed = choose(store), {}
    for arm in arms:
        with store.read() as connection:
            judged, _ = read_judged_cases(connection, arm, scope.cases, ())
        for case in judged:
            review = [(Run(case=case.name, arm=arm), [Claim(text=text) for text, _ in after[arm, case.name]])]
            replayed |= {(s, arm, case.name): recognise(case, review, (), *s) for s in MATCHER_SETTINGS}

    def disagreements(setting, arm, case):
        found = {point.claim.text for point in replayed[setting, arm, case].runs[0].points if point.is_reference}
        return len(found ^ {texts[case, name] for name in caught(after[arm, case])})

    print("check")
    chosen = left_out_choices(
        cases, MATCHER_SETTINGS, lambda s, some: sum(disagreements(s, arm, case) for arm in arms for case in some)
    )
    for label, settings in (("left out", chosen), ("as shipped", dict.fromkeys(cases, (THRESHOLD, OWN_WEIGHT)))):
        passed, halved = 0, []
        for arm in arms:
            own = [replayed[settings[case], arm, case] for case in cases]
            passed += rule_on(own, 0, CheckSettings()).outcome == CheckOutcome.PASSED
            if sum(len(caught(before[arm, case])) for case in cases) >= 20:
                true = sorted({(case, text) for case in cases for text, matched in after[arm, case] if matched})
                for seed in range(HALVINGS):
                    removed = set(random.Random(seed).sample(true, len(true) // 2))
                    halved.append(rule_on([without(case, removed) for case in own], 0, CheckSettings()).outcome)
        print(
            f"  {label}: {passed} of {len(arms)} reworded arms pass. With half their true findings removed, "
            f"{halved.count(CheckOutcome.REGRESSED)} of {len(halved)} checks fail, of {len(halved) // HALVINGS} arms."
        )


def without(case, removed):
    (run,) = case.runs
    kept = [each for each in run.wordings if (case.judged.name, each.published.text) not in removed]
    return RerunCase(case.judged, [NewRun(run.record, kept)])


def simulate(checks):
    print(f"simulation, {checks} checks a row: unchanged fails, unchanged is undecided, half lost fails")
    for name, world in WORLDS.items():
        same, halved = outcomes(world, checks), outcomes(world._replace(kept=0.5), checks // 4, seed=1)
        shares = (same["regressed"] / checks, same["undecided"] / checks, halved["regressed"] / halved.total())
        print(f"  | {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


def measure_time(scratch):
    """100 cases with 36 judged findings each. The arm is a server on loopback that answers at once, in new words."""
    chance, syllables = random.Random(0), [one + other for one in "bdfgklmnprst" for other in ("al", "in", "ok", "ur")]
    words = [one + other for one in syllables for other in syllables]

    def sentence():
        return " ".join(chance.choices(words, k=30))

    cases = [f"c{number}" for number in range(100)]
    findings = [
        {"finding": f"{case}-{n}", "case": case, "arm": "mabcde"[n % 6], "text": sentence()}
        for case in cases
        for n in range(36)
    ]
    tables = write_tables(
        scratch / "tables",
        cases=[{"case": case, "diff": DIFF} for case in cases],
        findings=findings,
        ratings=[{"finding": row["finding"], "rater": "rater-1", "verdict": "supported"} for row in findings],
    )
    with serving(lambda _: completion(json.dumps({"findings": [{"text": sentence()} for _ in range(6)]}))) as server:
        (scratch / "timed").mkdir()
        (scratch / "timed/study.toml").write_text(f"raters = 1\n{model_arm(server)}")
        cli("import", scratch / "timed", tables)
        began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, "-m", "reviewbench", "check", scratch / "timed", "--arm", "m", "--json"]
        result = json.loads(subprocess.run(command, capture_output=True).stdout)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    print(f"a check of {result['cases']} cases: {time.perf_counter() - began:.1f} s, and {used:.1f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path)
    parser.add_argument("--checks", type=int, default=1000, help="for each row of the simulation")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.data:
            study = Store.create(Path(name, "study"))
            cli("import", study.folder, options.data / "martian")
            runs = read_csv(options.data / "martian/runs.csv")
            scored = [sorted({row[column] for row in runs}) for column in ("arm", "case")]
            measure_smoke(study, options.data, *scored)
            measure_check(study, options.data, *scored)
        measure_time(Path(name))
    if options.checks:
        simulate(options.checks)
