"""The one kind of error that users see, and helpers that word it."""

from collections.abc import Iterable
from difflib import get_close_matches

GATE_FAILED = 3
"""An exit code that no mistake or crash has, so that CI can tell a bad result from them."""


class UserError(Exception):
    """A mistake that the user can fix. Its message names the cause and is shown without a traceback."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing when none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""
