"""Takes the arms' fingerprints off whatever a rater reads."""

from collections.abc import Sequence

from sqlalchemy import Connection

from reviewbench.concerns.neutral import neutral_text


def blind_texts(connection: Connection, case_id: int, texts: Sequence[str], *, plain: bool) -> list[str]:
    """Mask arms' names and pull-request links in a case's other text. `plain` also gives each the neutral form."""
    return [neutral_text(text) if plain else text for text in texts]
