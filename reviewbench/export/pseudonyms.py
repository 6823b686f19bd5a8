"""Names that stay the same from one export of a study to the next, and that nobody can work out from the real ones."""

from dataclasses import dataclass

from reviewbench.support.hashing import digest

# Long enough that two names of a kind will not collide in any study of a likely size.
_DIGITS = {"case": 10, "family": 10, "reference": 10, "concern": 14}


@dataclass(frozen=True)
class Pseudonyms:
    secret: str

    def __call__(self, kind: str, *name: object) -> str:
        return f"{kind}-{digest(self.secret, 'pseudonym', kind, *name)[: _DIGITS.get(kind, 8)]}"
