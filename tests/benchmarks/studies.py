"""Generated studies of any size, with diffs, for benchmarks."""

import random

from tests.support import write_tables

FINDINGS_PER_CASE = 15
ARMS = ("alpha", "beta", "gamma")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def _words(dice, count):
    return ["".join(dice.choices(_SYLLABLES, k=dice.randint(1, 3))) for _ in range(count)]


def _diff(dice, paths, lines):
    files = []
    for path in paths:
        body = "".join('+    {} = {}("{}", {})  # {} {}\n'.format(*_words(dice, 6)) for _ in range(lines))
        files.append(f"--- a/{path}\n+++ b/{path}\n@@ -0,0 +1,{lines} @@\n{body}")
    return "".join(files)


def write_study_tables(folder, findings, *, diff_lines=60, rated=False, prefix="", label=lambda number: ""):
    """Cases of three changed files, each with fifteen findings of about 45 words. One in three repeats a claim."""
    dice = random.Random(findings)
    tables = {"cases": [], "runs": [], "findings": []}
    for number in range(findings):
        case, turn = f"{prefix}case-{number // FINDINGS_PER_CASE}", number % FINDINGS_PER_CASE
        if turn == 0:
            paths = [f"src/{word}_{index}.py" for index, word in enumerate(_words(dice, 3))]
            diff = _diff(dice, paths, diff_lines)
            tables["cases"].append({"case": case, "title": " ".join(_words(dice, 5)), "diff": diff})
            tables["runs"] += [{"case": case, "arm": arm, "seconds": dice.randint(20, 400)} for arm in ARMS]
        if turn % 3 != 2:
            claim, place = _words(dice, 40), {"path": dice.choice(paths), "line": dice.randint(1, diff_lines)}
        text = f"{label(number)}{' '.join(claim)} `{'_'.join(_words(dice, 2))}` {' '.join(_words(dice, 4))}."
        row = {"finding": f"{prefix}f{number}", "case": case, "arm": ARMS[turn % 3], "text": text, **place}
        tables["findings"].append(row)
    if rated:
        tables["ratings"] = [
            {"finding": row["finding"], "rater": rater, "verdict": dice.choice(["supported"] * 3 + ["unsupported"])}
            for row in tables["findings"][: findings // 2]
            for rater in ("simulated-1", "simulated-2")
        ]
    return write_tables(folder, **tables)
