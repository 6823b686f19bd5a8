"""The headline figures of a small, untidy study, each worked out by arithmetic from docs/method.md."""

import pytest
from pytest import approx

from tests.support import S, U, X, cli_json, finding, rating

# The two first-round ratings, then any tie-break.
RATINGS = {
    "k1": (S, S),
    "k2": (U, U),
    "k3": (S, U, S),  # Supported, by its tie-break.
    "k4": (X, X),  # Unresolved.
    "k5": (S, U),  # A tie that nobody has broken, so pending.
    "k6": (S, S),
    "k7": (U, U),
    "k8": (S, S),
    "k9": (U, U),
}
RUNS = [
    # Arm, case, repetition, status, seconds, cost, and the concern of each published finding.
    ("a", "c1", 1, "completed", 10, 0.3, ["k1", "k1", "k2"]),
    ("a", "c1", 2, "completed", 40, 0.3, ["k1", "k3"]),
    ("a", "c1", 3, "failed", 90, 0.6, []),
    ("a", "c2", 1, "excluded", 500, 0.3, []),
    ("a", "c2", 1, "completed", 30, 0.5, ["k4", "k6"]),
    ("a", "c3", 1, "completed", 50, 0.3, ["k7"]),
    ("b", "c1", 1, "completed", 20, 0.1, ["k3"]),
    ("b", "c2", 1, "completed", 24, 0.2, ["k5", "k6"]),
    ("b", "c2", 2, "completed", 28, 0.4, ["k6", "k9"]),
    ("b", "c3", 1, "completed", 60, 0.2, ["k8"]),
]
REFERENCES = {"r1": "c1", "r2": "c1", "r3": "c3", "r4": "c3"}
MATCHES = {"k1": "r1", "k7": "r3", "k8": "r4"}


@pytest.fixture
def report(make_study):
    runs, findings = [], []
    for arm, case, repetition, status, seconds, cost, concerns in RUNS:
        run = {"arm": arm, "case": case, "repetition": repetition}
        runs.append(run | {"status": status, "seconds": seconds, "cost_usd": cost})
        for concern in concerns:
            findings.append(finding(f"f{len(findings)}", concern=concern, **run))
    rated = {row["concern"]: row["finding"] for row in findings}
    findings.append(finding("withheld", arm="b", case="c3", concern="k7", published="false"))
    study = make_study(
        2,
        runs=runs,
        findings=findings,
        references=[{"case": case, "reference": name, "text": f"Defect {name}"} for name, case in REFERENCES.items()],
        matches=[{"finding": name, "reference": MATCHES.get(concern)} for concern, name in rated.items()],
        ratings=[
            rating(rated[concern], f"simulated-{turn}", verdict, round="tiebreak" if turn == 3 else "first")
            for concern, verdicts in RATINGS.items()
            for turn, verdict in enumerate(verdicts, 1)
        ],
    )
    return cli_json("report", study.folder)


def test_precision_and_unsupported_concerns(report):
    # A run counts a concern once, and a case's counts are divided by its counted runs: 3, 1, 1 for a; 1, 2, 1 for b.
    #            c1          c2      c3
    # a   S      (1 + 2)/3   1       0     = 2
    #     U      1/3         0       1     = 4/3
    #     All    (2 + 2)/3   2       1     = 13/3
    # b   S      1           2/2     1     = 3
    #     U      0           1/2     0     = 1/2
    #     All    1           4/2     1     = 4
    # Precision is S / (S + U), at worst S / All, and at best (All - U) / All.
    for name, expected in {"a": (3 / 5, 6 / 13, 9 / 13), "b": (6 / 7, 3 / 4, 7 / 8)}.items():
        precision = report["arms"][name]["precision"]
        assert (precision["value"], precision["worst"], precision["best"]) == approx(expected)
    # U over the three cases.
    assert [report["arms"][name]["unsupported_per_case"]["value"] for name in "ab"] == approx([4 / 9, 1 / 6])


def test_recall(report):
    # a catches r1 in two runs of three, and r3 with a claim that is unsupported and still counts: (2/3 + 1) / 4.
    # b catches r4, and withheld its claim about r3: 1 / 4. Nobody catches r2.
    assert [report["arms"][name]["recall"]["value"] for name in "ab"] == approx([5 / 12, 1 / 4])


def test_agreement(report):
    # Tie-breaks are left out. The two raters differ on k3 and k5, so they agree on 7 concerns of 9.
    # Their 18 ratings are 8 supported, 8 unsupported and 2 unresolved.
    # Of the 18 * 17 ordered pairs of those, 18^2 - (8^2 + 8^2 + 2^2) = 192 differ.
    # Alpha = 1 - observed / expected disagreement = 1 - (2/9) / (192/306) = 31/48.
    # AC1's chance agreement is the sum of p(1 - p), over one less than the three labels: (192/324) / 2 = 8/27.
    # AC1 = (7/9 - 8/27) / (1 - 8/27) = 13/19.
    agreement = report["agreement"]
    found = (agreement["observed"], agreement["alpha"]["value"], agreement["ac1"]["value"])
    assert found == approx((7 / 9, 31 / 48, 13 / 19))


def test_time_failures_and_cost(report):
    a, b = report["arms"]["a"], report["arms"]["b"]
    # The failed run is timed and the excluded one is not: 10, 30, 40, 50, 90 for a; 20, 24, 28, 60 for b.
    assert (a["median_seconds"], b["median_seconds"]) == (40, 26)
    # One run of three failed on one case of three.
    assert (a["failure_rate"]["value"], b["failure_rate"]["value"]) == approx((1 / 9, 0))
    # The excluded attempt is paid for. In all, a: 1.2 + 0.8 + 0.3; b: 0.1 + 0.6 + 0.2.
    assert (a["cost_usd"], b["cost_usd"]) == approx((2.3, 0.9))
    # Per case, a: (1.2/3 + 0.8 + 0.3) / 3; b: (0.1 + 0.6/2 + 0.2) / 3.
    assert [arm["cost"]["per_case"]["value"] for arm in (a, b)] == approx([0.5, 0.2])
    # That, over S per case. a: 0.5 / (2/3); b: 0.2 / (3/3).
    assert [arm["cost"]["per_supported_concern"]["value"] for arm in (a, b)] == approx([0.75, 0.2])
