"""Generated studies as tables, ready to import."""

import random

CATEGORIES = ("runtime", "runtime", "test", "maintainability", "cosmetic")
SEVERITIES = ("critical", "high", "medium", "medium", "low", "low")
CLAIMS = (
    "The retry loop never resets `attempts`, so the second request gives up at once.",
    "A missing await lets the handler answer before the row is saved.",
    "The new index is read before the length check, and an empty list raises.",
    "This test passes whatever the function returns, because it compares the value with itself.",
    "The helper repeats the parsing that the loader already does.",
)


def generated_tables(arms=2, cases=12, concerns=6, repetitions=3, seed=1):
    """With failures, exclusions, withheld candidates, ties and references. Later arms are better."""
    dice = random.Random(seed)
    tables = {kind: [] for kind in ("cases", "references", "runs", "findings", "matches", "ratings")}
    for at in range(cases):
        case = f"pr-{at:03}"
        tables["cases"].append(
            {"case": case, "kind": dice.choice(("feature", "fix", "refactor")), "clean": at % 10 == 9}
        )
        truths = [at % 10 != 9 and dice.random() < 0.6 for _ in range(concerns)]
        wordings = {}
        size = dice.lognormvariate(4.5, 0.6)
        for arm in range(arms):
            for repetition in range(1, repetitions + 1):
                key = {"case": case, "arm": f"reviewer-{arm + 1:02}", "repetition": repetition}
                if _add_run(tables, dice, key, size * (1.2 - 0.25 * (arm % 3)), 0.001 + 0.0004 * arm):
                    skill = arm / max(arms - 1, 1)
                    for concern, true in enumerate(truths):
                        if dice.random() < (0.4 + 0.35 * skill if true else 0.35 - 0.2 * skill):
                            wordings.setdefault(concern, _add_finding(tables, dice, key, concern))
        for concern, finding in wordings.items():
            _judge(tables, dice, case, concern, finding, truths[concern])
    return tables


def _add_run(tables, dice, key, seconds, price):
    seconds = round(seconds * dice.lognormvariate(0, 0.2), 2)
    run = key | {"seconds": seconds, "cost_usd": round(seconds * price, 4), "model_tool_calls": int(seconds / 3)}
    if dice.random() < 0.01:
        tables["runs"].append(run | {"status": "excluded", "exclusion_reason": "dirty checkout"})
    completed = dice.random() > 0.03
    tables["runs"].append(run | {"status": "completed" if completed else "timeout"})
    return completed


def _add_finding(tables, dice, key, concern):
    name = f"f{len(tables['findings'])}"
    place = {"path": f"src/module_{concern}.py", "line": 10 + concern, "concern": f"c{concern}"}
    text = CLAIMS[concern % len(CLAIMS)]
    tables["findings"].append(key | place | {"finding": name, "text": text, "published": dice.random() > 0.05})
    return name


def _judge(tables, dice, case, concern, finding, true):
    labels = {
        "category": dice.choice(CATEGORIES),
        "severity": dice.choice(SEVERITIES),
        "origin": "preexisting" if dice.random() < 0.1 else "introduced",
    }
    reference = f"bug-{concern}" if true and concern % 2 == 0 else ""
    if reference:
        text = CLAIMS[concern % len(CLAIMS)]
        tables["references"].append({"case": case, "reference": reference, "text": text} | labels | {"origin": ""})
    tables["matches"].append({"finding": finding, "reference": reference})
    truth = "supported" if true else "unsupported"
    verdicts = (
        [truth, truth] if dice.random() < 0.9 else [truth, "unresolved", dice.choice((truth, truth, "unresolved"))]
    )
    for at, (rater, verdict) in enumerate(zip(dice.sample(range(1, 5), 3), verdicts, strict=False)):
        row = {"finding": finding, "rater": f"rater-{rater}", "verdict": verdict, "seconds": dice.randint(8, 90)}
        row |= {"round": "tiebreak" if at == 2 else "first", "evidence": "Followed the call from the handler."}
        tables["ratings"].append(row | (labels if verdict == "supported" else {}))


def small_tables(runs, verdicts, references=(), matches=None, seconds=None):
    """`runs` maps (case, arm, repetition) to the concerns raised, or to a status. `verdicts` is by concern name.

    A verdict may be a dict of rating columns. A concern with none is pending.
    """
    tables = {"runs": [], "findings": [], "ratings": [], "references": list(references), "matches": []}
    seen = set()
    for (case, arm, repetition), raised in runs.items():
        key, failed = {"case": case, "arm": arm, "repetition": repetition}, isinstance(raised, str)
        timing = {"seconds": seconds(case, arm, failed)} if seconds else {}
        tables["runs"].append(key | timing | {"status": raised if failed else "completed"})
        for concern in () if failed else raised:
            name = f"f{len(tables['findings'])}"
            tables["findings"].append(key | {"finding": name, "text": f"Wording {name}", "concern": concern})
            if (case, concern) in seen:
                continue
            seen.add((case, concern))
            if verdict := verdicts.get(concern):
                columns = verdict if isinstance(verdict, dict) else {"verdict": verdict}
                tables["ratings"].append({"finding": name, "rater": "rater-1"} | columns)
            if matches is not None:
                tables["matches"] += [{"finding": name, "reference": each} for each in matches.get(concern, [""])]
    return {kind: rows for kind, rows in tables.items() if rows}
