"""A small finished study of one reviewer, and a way to make that reviewer say something else."""

import json

from tests.runner.support import DIFF
from tests.support import S, U

DEFECTS = [
    ("The refund total ignores the discount, so customers are overpaid.", "Refunds overpay: the discount is ignored."),
    ("The session token is written to the access log in plain text.", "Plain text session tokens reach the log."),
    ("Pagination skips the final row of every page.", "Each page of the pagination loses its final row."),
    ("The stock counter is decremented without a lock and can go negative.", "No lock guards the stock counter."),
    ("The coupon expiry compares local time with UTC.", "UTC and local time are mixed in the coupon expiry."),
    ("The search query is concatenated into SQL.", "SQL is built by concatenating the search query."),
    ("The invoice file handle is never closed.", "The code leaks the handle of the invoice file: it is not closed."),
    ("The retry loop never sleeps and floods the gateway.", "The gateway is flooded, as the retry loop has no sleep."),
    ("An empty basket divides the shipping cost by zero.", "Shipping cost hits a division by zero on an empty basket."),
    ("The webhook signature is not verified.", "The webhook accepts a payload without verifying its signature."),
]
TRUE, REWORDED = zip(*DEFECTS, strict=True)
FALSE = "Concurrent callers deadlock on the mutex."
TRIFLE = "Rename the variable tmp to something clearer."
CASES = [f"c{number}" for number in range(len(DEFECTS))]
LABELS = {"category": "runtime", "origin": "introduced"}

REPLAY = '[arms.bot]\nkind = "command"\ncommand = ["cat", "{study}/answers/{case}.json"]\n'


def tables(**case_columns):
    """On each case, bot makes a true finding and rival a false one and a trifle. The first two defects are serious."""
    findings, ratings = [], []
    for number, (case, text) in enumerate(zip(CASES, TRUE, strict=True)):
        for kind, arm, words, judgment in (
            ("true", "bot", text, {"verdict": S, "severity": "high" if number < 2 else "medium", **LABELS}),
            ("false", "rival", FALSE, {"verdict": U}),
            ("trifle", "rival", TRIFLE, {"verdict": S, "severity": "low", **LABELS, "category": "cosmetic"}),
        ):
            findings.append({"finding": f"{case}-{kind}", "case": case, "arm": arm, "text": words})
            ratings.append({"finding": f"{case}-{kind}", "rater": "rater-1", **judgment})
    return {
        "cases": [{"case": case, "diff": DIFF, **case_columns.get(case, {})} for case in CASES],
        "runs": [
            {"case": case, "arm": arm, "seconds": 20, "cost_usd": 0.5} for case in CASES for arm in ("bot", "rival")
        ],
        "findings": findings,
        "ratings": ratings,
    }


def answer(folder, reviews, cases=CASES):
    """For each case, one text, several, or None."""
    (folder / "answers").mkdir(exist_ok=True)
    for case, review in zip(cases, reviews, strict=True):
        texts = [review] if isinstance(review, str) else review or []
        (folder / f"answers/{case}.json").write_text(json.dumps({"findings": [{"text": text} for text in texts]}))
