"""A dry run: what would be sent, where, and at what cost."""

from collections import Counter
from collections.abc import Iterator

from reviewbench.runner.dispatch.budget import estimate
from reviewbench.runner.run_plan import Plan
from reviewbench.support.errors import UserError
from reviewbench.support.writing.phrases import counted


def preview(plan: Plan) -> Iterator[str]:
    """Text to show, with the totals last. Repetitions send the same, so each is shown once."""
    repetitions: dict[tuple[int, str], list[int]] = {}
    for slot in plan.slots:
        repetitions.setdefault((slot.case_id, slot.arm), []).append(slot.repetition)
    calls_by_arm: Counter[str] = Counter()
    costs: dict[str, float] = {}
    for (case_id, arm), numbers in repetitions.items():
        with plan.store.read() as connection:
            brief = plan.brief(connection, case_id)
        calls = plan.reviewers[arm].calls(brief, numbers[0])
        for call in calls:
            heading = f"=== Arm '{arm}', case '{brief.case}', {counted(len(numbers), 'time')}: {call.destination}"
            yield plan.redact.sparing(brief.diff)(f"{heading}\n{call.content}")
        calls_by_arm[arm] += len(calls) * len(numbers)
        if (cost := estimate(plan, arm, calls)) is not None:
            costs[arm] = costs.get(arm, 0) + cost * len(numbers)
    for arm, number in calls_by_arm.items():
        price = f"about ${costs[arm]:,.4f}" if arm in costs else "cost unknown until it has prices or a first run"
        yield f"Arm '{arm}': {counted(number, 'call')}, {price}."
    total = f"${sum(costs.values()):,.4f}"
    estimated = (
        total if costs.keys() == calls_by_arm.keys() else f"unknown; {total} for the rest" if costs else "unknown"
    )
    work = f"{counted(len(plan.slots), 'run')}, {counted(calls_by_arm.total(), 'call')}"
    yield f"In all: {work}. Estimated cost: {estimated}."
    try:
        plan.check()
    except UserError as error:
        yield f"Not ready. {error}"
    yield "Nothing was sent or recorded."
