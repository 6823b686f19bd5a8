"""Has the model assistant look at the findings that the matcher could not place."""

from collections.abc import Sequence
from functools import partial

from reviewbench.machine.asking import Asker
from reviewbench.machine.questions import Inquiry
from reviewbench.machine.repeated_claims import repeat_questions
from reviewbench.regression.judged_cases import KnownWording, Point
from reviewbench.regression.recognition import NewWording, RerunCase
from reviewbench.runner.briefing.withholding import Withholding
from reviewbench.store.study_store import Store
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Stop
from reviewbench.support.writing.phrases import counted
from reviewbench.support.writing.units import dollars


def open_assistant(store: Store) -> Inquiry | None:
    """None if there is no assistant, or it is not to group claims. Raises UserError if it could not be asked."""
    settings, rules = store.protocol.machine, store.protocol.collection
    if not (settings and settings.assistant and "merge" in settings.tasks):
        return None
    inquiry = Inquiry(store, settings, settings.assistant, Withholding(rules.withhold_paths, rules.withhold_patterns))
    Asker(inquiry).check()
    return inquiry


def place_unknown(inquiry: Inquiry, cases: Sequence[RerunCase], jobs: int) -> list[str]:
    """Returns notes on how it went."""
    for case in cases:
        one_each: dict[frozenset[Point], KnownWording] = {}
        for wording in case.judged.wordings:
            one_each.setdefault(wording.points, wording)
        new, known = case.unknown, list(one_each.values())
        claims = [each.claim for each in new], [each.claim for each in known]
        inquiry.questions += repeat_questions(inquiry, case.judged.id, *claims, partial(_place, new, known))
    if not inquiry.questions:
        return []
    asked = Asker(inquiry, jobs=jobs).run()
    if asked.stop and asked.stop.cause == Stop.INTERRUPTED:
        raise KeyboardInterrupt
    if asked.stop:
        raise UserError(f"The check is void, because the model assistant could not be asked. {asked.stop.as_stop()}")
    cost = "" if asked.unpriced else f", for {dollars(asked.cost_usd)}"
    notes = [f"The model assistant recognised {counted(asked.affected.total(), 'more finding')}{cost}."]
    if asked.failures:
        notes.append(f"It gave no usable answer to {counted(asked.failures.total(), 'question')}.")
    return notes


def _place(new: list[NewWording], known: list[KnownWording], finding: int, repeated: int) -> None:
    new[finding].repeats = known[repeated]
