"""How a clause writes its figures: with as many digits as it takes for the result to follow from what is printed."""

from dataclasses import dataclass, replace
from typing import Self

_MOST_DIGITS = 8


@dataclass(frozen=True)
class Notation:
    digits: int
    scale: float = 1
    origin: float = 0
    """The value that is written as zero."""
    signed: bool = False
    prefix: str = ""
    suffix: str = ""

    def __call__(self, value: float) -> str:
        number = round((value - self.origin) * self.scale, self.digits)
        sign = "−" if number < 0 else "+" if self.signed and number else ""
        return f"{sign}{self.prefix}{abs(number):,.{self.digits}f}{self.suffix}"

    def span(self, low: float, high: float) -> str:
        """A unit that is a word is said once."""
        first = self(low).removesuffix(self.suffix) if self.suffix.startswith(" ") else self(low)
        return f"{first} to {self(high)}"

    def telling_apart(self, limit: float, *values: float | None) -> Self:
        """With enough digits that no value looks like the limit unless it is."""
        others = [value for value in values if value is not None and round(value - limit, 12)]
        for digits in range(self.digits, _MOST_DIGITS):
            finer = replace(self, digits=digits)
            if finer(limit) not in map(finer, others):
                return finer
        return replace(self, digits=_MOST_DIGITS)


PERCENT = Notation(0, 100, suffix="%")
POINTS = Notation(1, 100, signed=True, suffix=" points")
CHANGE = Notation(0, 100, origin=1, signed=True, suffix="%")
NUMBER = Notation(2)
SIGNED_NUMBER = Notation(2, signed=True)
SECONDS = Notation(1, suffix=" s")
DOLLARS = Notation(2, prefix="$")
SIGNED_DOLLARS = Notation(3, signed=True, prefix="$")
