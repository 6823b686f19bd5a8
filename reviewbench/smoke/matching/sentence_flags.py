"""References that are sentences. No reviewer repeats one word for word, so they are matched by likeness."""

import re
from collections.abc import Sequence

from reviewbench.smoke.matching.phrase_search import UNSPACED
from reviewbench.smoke.smoke_scope import Published
from reviewbench.store.engine.bulk_rows import AnyRow

_FEWEST_WORDS = 6
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_CHARACTERS_IN_A_WORD = 2
_NEXT_POINT = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*+]|\d+[.)]) )")


def is_sentence(flag: str) -> bool:
    spaced, unspaced = _UNSPACED_CHARACTER.subn(" ", flag)
    return len(spaced.split()) + unspaced / _CHARACTERS_IN_A_WORD >= _FEWEST_WORDS


def described(sentences: Sequence[AnyRow], published: Sequence[Published], *, is_plain: bool) -> set[str]:
    """The names of the references that one run describes. A plain prompt's answer is read point by point."""
    if not (sentences and published):
        return set()
    # Imported here, so that short flags are scored without SciPy.
    from reviewbench.blinding.neutral_wording import neutral_text
    from reviewbench.concerns.proposing.similarity import ComparedClaim
    from reviewbench.smoke.matching.closest_claims import closest_claims

    findings = [
        ComparedClaim(neutral_text(text), each.path, each.line, each.end_line)
        for each in published
        for text in (_NEXT_POINT.split(each.text) if is_plain else [each.text])
        if text.strip()
    ]
    known = [ComparedClaim(row.text, row.path, row.line, row.end_line) for row in sentences]
    return {sentences[position].name for position in closest_claims(findings, known) if position is not None}
