"""Imports a batch, and says what it did."""

from collections import Counter

from reviewbench.domain.vocabulary import Silence
from reviewbench.intake.batch import Batch
from reviewbench.intake.loading.load_batch import load_batch
from reviewbench.intake.provenance import Provenance, adopt
from reviewbench.store.stored_protocol import stored_text
from reviewbench.store.study_store import Store
from reviewbench.support.garbage_collector import collector_paused
from reviewbench.support.phrases import counted

_SINGULAR = {
    "cases": "case",
    "references": "reference",
    "runs": "run",
    "findings": "finding",
    "concerns": "concern",
    "matches": "match",
    "ratings": "rating",
    "scores": "score",
    "machine_answers": "machine answer",
}


def import_batch(
    store: Store,
    batch: Batch,
    *,
    silence: Silence | None = None,
    actor: str | None = None,
    provenance: Provenance | None = None,
    preview: bool = False,
) -> Counter[str]:
    """All of it or none. A preview makes every check and keeps nothing."""
    replaced_text = None
    try:
        with collector_paused(), store.write() as connection:
            own_text = stored_text(connection)
            adopted = provenance and adopt(connection, provenance, batch.notes)
            added = load_batch(connection, batch, silence=silence, actor=actor)
            if preview:
                connection.rollback()
            elif provenance and adopted:
                # Before the commit, or another process would take the old file for an amendment.
                store.replace_protocol_file(provenance.protocol_text)
                replaced_text = own_text
    except BaseException:
        if replaced_text is not None:
            store.replace_protocol_file(replaced_text)
        raise
    return added


def describe_added(added: Counter[str]) -> str:
    """Such as `2 cases, 1 run`."""
    return ", ".join(
        counted(added[kind], one, kind.replace("_", " ")) for kind, one in _SINGULAR.items() if added[kind]
    )
