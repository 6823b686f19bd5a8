"""Figures as people read them."""

from collections.abc import Callable, Sequence

Unit = Callable[[float], str]


def _signed(number: float, digits: int) -> str:
    rounded = round(number, digits)
    return f"{rounded:+,.{digits}f}".replace("-", "−") if rounded else f"{0:.{digits}f}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    whole = round(100 * share)
    if whole in (0, 100) and abs(100 * share - whole) > 1e-7:
        return "<1%" if whole == 0 else ">99%"
    return f"{whole}%"


def points(difference: float) -> str:
    return f"{_signed(100 * difference, 1)} points"


def change(share: float) -> str:
    return f"{_signed(100 * share, 1)}%"


def ratio_as_change(ratio: float) -> str:
    return change(ratio - 1)


def number(value: float) -> str:
    return f"{value:,.2f}".replace("-", "−")


def signed_number(value: float) -> str:
    return _signed(value, 2)


def amount(value: float) -> str:
    """A metric, whose size is not known beforehand."""
    return f"{value:,.1f}".removesuffix(".0") if abs(value) >= 10 else f"{value:.3g}"


def seconds(value: float) -> str:
    return f"{value:,.1f} s" if value >= 1 else f"{value:.2g} s"


def duration(value: float) -> str:
    """Roughly, as people say it."""
    if value >= 120:
        return f"{value / 60:,.1f}".removesuffix(".0") + " min"
    return f"{value:.0f} s" if value >= 10 else f"{value:.2g} s"


def dollars(value: float) -> str:
    """As people write it: whole dollars from a hundred up, cents below, and two digits of less than ten cents."""
    if 0 < value < 0.0001:
        return "<$0.0001"
    if 0 < value < 0.0995:
        return f"${value:.2g}".ljust(len("$0.00"), "0")
    return f"${value:,.0f}" if value >= 99.995 or not value else f"${value:.2f}"


def span(low: float, high: float, unit: Unit) -> str:
    """Such as `−3.0 to +8.5 points`."""
    return f"{unit(low).removesuffix(' points').removesuffix(' s')} to {unit(high)}"


def named(kind: str, name: str) -> str:
    """Such as `case pr-7`. A name that says its kind is not made to say it twice."""
    return name if name.lower().startswith(kind.lower()) else f"{kind} {name}"


def listed(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
