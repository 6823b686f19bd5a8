"""How the analyses of one study divide the chance of a wrong adoption.

An analysis with a share of 1 uses two-sided intervals at the rule's error rate, and so adopts wrongly at half that
rate. The whole budget is therefore 2. The looks and the planned final analysis divide 1, and later analyses the rest.
Shares that add up ask nothing of how the analyses' cases overlap, so the bound survives added cases and arms.
"""

from collections.abc import Collection, Iterable, Sequence
from math import erfc, sqrt
from statistics import NormalDist
from typing import NamedTuple

from reviewbench.domain.protocol.look_settings import Analysis, Looks, TakenLook

_NOTHING = 1e-9


class Allowance(NamedTuple):
    share: float
    is_later: bool


def analyses_of(ledger: Iterable[Analysis], names: Collection[str]) -> list[Analysis]:
    """Those that saw any of these cases. An analysis of tuning cases costs a later holdout nothing."""
    return [each for each in ledger if any(name in names for name in each.cases)]


def looks_among(ledger: Iterable[Analysis]) -> list[TakenLook]:
    return [each for each in ledger if isinstance(each, TakenLook)]


def next_report(ledger: Sequence[Analysis]) -> Allowance:
    """What a report on a new set of cases gets."""
    later = Allowance(_later_share(sum(each.is_later for each in ledger) + 1), is_later=True)
    unspent = 1 - sum(each.share for each in ledger)
    is_first = len(looks_among(ledger)) == len(ledger)
    return Allowance(unspent, is_later=False) if is_first and unspent >= later.share else later


def next_look(
    declared: Looks, taken: Sequence[TakenLook], families: int, error_rate: float
) -> tuple[int, float] | None:
    """Its number of families and its share: what is due by then, less what earlier looks spent."""
    reached, spent = max((look.families for look in taken), default=0), sum(look.share for look in taken)
    for size in declared.after:
        if reached < size < families and (share := due_by(declared, size / families, error_rate) - spent) > _NOTHING:
            return size, share
    return None


def final_share(declared: Looks | None, families: int, error_rate: float) -> float:
    """What a study of this size has left at its end, if it takes every look."""
    last = max((size for size in declared.after if size < families), default=0) if declared else 0
    spent = due_by(declared, last / families, error_rate) if declared and last else 0
    return max(1 - spent, _later_share(1))


def _later_share(number: int) -> float:
    """1/2, 1/6, 1/12 and so on, which add up to 1."""
    return 1 / (number * (number + 1))


def due_by(declared: Looks, progress: float, error_rate: float) -> float:
    """Lan and DeMets's spending in the O'Brien–Fleming shape, which keeps nearly everything for the end."""
    one_sided = error_rate / 2
    share = erfc(NormalDist().inv_cdf(1 - one_sided / 2) / sqrt(2 * progress)) / one_sided
    return min(share, declared.error_share or 1)
