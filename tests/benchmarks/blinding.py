"""Scores how well a classifier names a bot from the look of its inline comments, raw and in neutral wording.

Usage: python -m tests.benchmarks.blinding   (needs scikit-learn)
"""

import json
import random
import runpy
import statistics
import sys

from reviewbench.blinding.blinder import case_blinder
from reviewbench.blinding.name_masking import Names
from tests.support import SHARED

COMMENTS = SHARED / "data" / "bot-comments.jsonl"
SHUFFLES = 10


def main():
    score = runpy.run_path(str(SHARED / "tools" / "score_blinding.py"))["score"]
    comments = [json.loads(line) for line in COMMENTS.read_text(encoding="utf-8").splitlines()]
    blinder = case_blinder(Names(frozenset(comment["bot"] for comment in comments)), str, [], None)
    rows = [
        {"arm": comment["bot"], "raw": comment["body"], "neutral": blinder.neutral(comment["body"])}
        for comment in comments
        if comment["kind"] == "inline"
    ]
    print("raw", score(rows, "raw"))
    print("neutral", score(rows, "neutral"))
    # The score depends on which rows share a fold.
    orders = (random.Random(seed).sample(rows, len(rows)) for seed in range(SHUFFLES))
    scores = [score(order, "neutral")["balanced_accuracy"] for order in orders]
    print(f"neutral, in {SHUFFLES} other orders: mean {statistics.mean(scores):.3f}, {min(scores)} to {max(scores)}")


if __name__ == "__main__":
    if not COMMENTS.is_file():
        sys.exit("Skipped: the shared data sets are not beside this checkout.")
    main()
