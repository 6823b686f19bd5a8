"""Draws smoke scores in a terminal."""

from collections.abc import Sequence

from reviewbench.analysis.figures.estimates import Figure
from reviewbench.smoke.smoke_figures import Summary, summarize
from reviewbench.smoke.smoke_files import CAUTION, LABEL
from reviewbench.smoke.smoke_scoring import SmokeScores
from reviewbench.smoke.variant_effects import WordingEffect
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.terminal import say
from reviewbench.support.writing.terminal_tables import show, table

_ARMS_ABREAST = 5
_CASES_SHOWN = 20
_UNKNOWN = "–"
_STYLES = {
    "consistency": "{:.2f}",
    "findings_per_run": "{:.1f}",
    "median_seconds": "{:,.2f} s",
    "p95_seconds": "{:,.2f} s",
    "cost_usd": "${:,.4f}",
    "cost_per_run": "${:,.4f}",
}


def print_scores(scores: SmokeScores, *, full: bool) -> None:
    cases = list(next(iter(scores.results.values())))
    say(f"{LABEL.upper()} scores on {counted(len(cases), f'{scores.split} case')}. {CAUTION}")
    names = list(scores.arms)
    for start in range(0, len(names), _ARMS_ABREAST):
        arms = {name: scores.arms[name] for name in names[start : start + _ARMS_ABREAST]}
        _draw("By arm", ["", *arms], _arm_rows(list(arms.values())))
        _draw_cases(scores, list(arms), cases, full)
    for arm, effect in scores.wording.items():
        _draw_wording(arm, effect)
    advice = [f"Add --run to make {counted(scores.can_run, 'missing run')}."] if scores.can_run else []
    say("\n".join(["", *_reasons(scores), *scores.notes, *advice]))


def threshold_lines(scores: SmokeScores) -> list[str]:
    lines = [
        f"FAILED ({LABEL}): arm '{each.arm}' needs {each.figure} {each.bound.replace('_', ' ')} {each.limit:g}, "
        + (f"and {each.reason}." if each.reason else f"and has {each.value:.6g}.")
        for each in scores.thresholds
        if not each.passed
    ]
    return [f"Passed every threshold ({LABEL})."] if scores.passed else lines


def _arm_rows(arms: list[Summary]) -> list[list[str]]:
    rows = [["runs", *map(_runs, arms)]]
    for name in arms[0].figures:
        if name == "cost_usd" or any(arm.figures[name].value is not None for arm in arms):
            rows.append([name, *(_cell(arm, name) for arm in arms)])
    labels = (", ".join(f"{label} {number:,}" for label, number in arm.severities.items()) for arm in arms)
    return [*rows, ["own severities", *(text or _UNKNOWN for text in labels)]]


def _runs(arm: Summary) -> str:
    counts = {"completed": arm.completed, "failed": arm.failed, "excluded": arm.excluded, "missing": arm.missing}
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number) or "none"


def _cell(arm: Summary, name: str) -> str:
    figure = arm.figures[name]
    if name == "cost_usd" and figure.value is None:
        return f"at least ${arm.known_cost_usd:,.4f}" if arm.known_cost_usd else "unknown"
    text = _shown(figure, _STYLES.get(name, "{:.1%}"))
    return f"{text} ({_caught(arm)})" if name == "flags" and arm.flags_seeded else text


def _caught(summary: Summary) -> str:
    return f"{summary.flags_caught:g} of {summary.flags_seeded}" if summary.flags_seeded else _UNKNOWN


def _shown(figure: Figure, style: str) -> str:
    return _UNKNOWN if figure.value is None else style.format(figure.value)


def _reasons(scores: SmokeScores) -> list[str]:
    figures: dict[str, dict[str, None]] = {}
    for arm in scores.arms.values():
        for name, figure in arm.figures.items():
            if figure.reason:
                figures.setdefault(figure.reason, {})[name] = None
    parts = [f"{', '.join(names)} ({reason})" for reason, names in figures.items()]
    return [f"No figure: {'; '.join(parts)}."] if parts else []


def _draw_cases(scores: SmokeScores, arms: list[str], cases: list[str], full: bool) -> None:
    seeded = [case for case in cases if any("flags" in scores.results[arm][case].counts for arm in arms)]
    shown = seeded if full else seeded[:_CASES_SHOWN]
    rows = [[case, *(_caught(summarize([scores.results[arm][case]])) for arm in arms)] for case in shown]
    _draw("Seeded flags caught, as the median over repetitions", ["case", *arms], rows)
    if len(shown) < len(seeded):
        say(f"Add --full for {counted(len(seeded) - len(shown), 'more case')}.")


def _draw_wording(arm: str, effect: WordingEffect) -> None:
    rows = [
        [
            f"gap in {check}",
            _shown(moved.between_variants, "{:.1%}"),
            _shown(moved.between_repetitions, "{:.1%}"),
            f"{min(moved.scores.values()):.1%} to {max(moved.scores.values()):.1%}",
        ]
        for check, moved in effect.checks.items()
    ]
    overlaps = (effect.overlap_between_variants, effect.overlap_between_repetitions)
    rows.append(["words shared", *(_shown(overlap, "{:.2f}") for overlap in overlaps), ""])
    sizes = f"{counted(effect.cases, 'case')} and {counted(effect.repetitions, 'repetition')}"
    headings = ["", "between variants", "between repetitions", "variants' means"]
    _draw(f"{len(effect.variants)} wordings of '{arm}', on {sizes}", headings, rows)
    say("Wording matters where the gap between variants is well above the gap between repetitions.")


def _draw(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        say(f"\n{title} ({LABEL})")
        show(table(headings, rows))
