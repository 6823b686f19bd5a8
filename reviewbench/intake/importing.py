"""Imports a batch, and the protocol that a private export brings."""

from collections import Counter

from reviewbench.domain.vocabulary import Silence
from reviewbench.intake.batch import Batch
from reviewbench.intake.loading.load_batch import load_batch
from reviewbench.intake.provenance import adopt
from reviewbench.store.stored_protocol import stored_text
from reviewbench.store.study_store import Store
from reviewbench.support.garbage_collector import collector_paused


def import_batch(
    store: Store,
    batch: Batch,
    *,
    silence: Silence | None = None,
    actor: str | None = None,
    preview: bool = False,
) -> Counter[str]:
    """All of it or none. A preview makes every check and keeps nothing."""
    provenance, replaced_text = batch.provenance, None
    try:
        with collector_paused(), store.write() as connection:
            own_text = stored_text(connection)
            adopted = provenance and adopt(connection, provenance, [each.case for each in batch.cases], batch.notes)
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
