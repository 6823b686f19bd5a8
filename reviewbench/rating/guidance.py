"""The lead's own words to raters, which may name an arm without meaning to."""

from typing import Any

from reviewbench.blinding.blinder import blind_texts
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.study_store import Store

_NO_CASE = 0


def guidance(store: Store) -> dict[str, Any]:
    """The guidelines, and the rubric's scale and questions if there is one."""
    with store.read() as connection:
        protocol = stored_protocol(connection)
        criteria = protocol.rubric.criteria if protocol.rubric else {}
        texts = [protocol.rating.guidelines, *criteria.values()]
        guidelines, *questions = blind_texts(connection, _NO_CASE, texts, plain=False)
    scale = protocol.rubric.scale if protocol.rubric else None
    return {"guidelines": guidelines, "criteria": list(zip(criteria, questions, strict=True)), "scale": scale}
