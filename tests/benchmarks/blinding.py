"""Scores how well a classifier names a bot from the look of its inline comments, raw and in neutral wording.

python -m tests.benchmarks.blinding FILE   (needs scikit-learn)
"""

import json
import random
import re
import statistics
import sys
from collections import Counter
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from reviewbench.blinding.blinder import case_blinder
from reviewbench.blinding.name_masking import Names
from tests.support import SHARED

COMMENTS = SHARED / "data" / "bot-comments.jsonl"
SHUFFLES, FOLDS, FEWEST_COMMENTS = 10, 5, 15


def balanced_accuracy(comments, column):
    """Every word and number becomes one letter, so that the topic gives nothing away."""
    looks = [re.sub(r"[^\W_]+", "a", comment[column]) for comment in comments]
    bots = [comment["bot"] for comment in comments]
    scores = []
    for known, unseen in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(looks, bots):
        features = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=3, sublinear_tf=True)
        classifier = LogisticRegression(C=10, class_weight="balanced", max_iter=500)
        classifier.fit(features.fit_transform(looks[at] for at in known), [bots[at] for at in known])
        guesses = classifier.predict(features.transform(looks[at] for at in unseen))
        scores.append(balanced_accuracy_score([bots[at] for at in unseen], guesses))
    return round(float(statistics.mean(scores)), 3)


def main(path):
    comments = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    blinder = case_blinder(Names(frozenset(comment["bot"] for comment in comments)), str, [], None)
    inline = [comment for comment in comments if comment["kind"] == "inline"]
    bots = {bot for bot, count in Counter(comment["bot"] for comment in inline).items() if count >= FEWEST_COMMENTS}
    rows = [comment | {"neutral": blinder.neutral(comment["body"])} for comment in inline if comment["bot"] in bots]
    print(f"{len(rows)} comments by {len(bots)} bots; chance {1 / len(bots):.2f}")
    print("raw", balanced_accuracy(rows, "body"))
    print("neutral", balanced_accuracy(rows, "neutral"))
    # The score depends on which rows share a fold.
    scores = [balanced_accuracy(random.Random(seed).sample(rows, len(rows)), "neutral") for seed in range(SHUFFLES)]
    print(f"neutral, in {SHUFFLES} other orders: mean {statistics.mean(scores):.3f}, {min(scores)} to {max(scores)}")


if __name__ == "__main__":
    given = Path(sys.argv[1]) if sys.argv[1:] else COMMENTS
    if not given.is_file():
        sys.exit("Skipped: name a file of bots' comments. See docs/deduplication.md.")
    main(given)
