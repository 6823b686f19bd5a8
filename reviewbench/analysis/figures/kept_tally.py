"""The study's tally, kept until the study changes."""

import threading
from weakref import WeakKeyDictionary

from reviewbench.analysis.figures.counting import count
from reviewbench.analysis.figures.tally import Tally
from reviewbench.analysis.snapshot.snapshot_reading import KeptSnapshot
from reviewbench.analysis.snapshot.snapshot_updating import read_again
from reviewbench.store.study_store import Store
from reviewbench.support.garbage_collector import collector_paused

# A large study's figures take hundreds of megabytes. So one thread builds them at a time, and the old go first.
building = threading.RLock()
_kept: WeakKeyDictionary[Store, tuple[int, Tally]] = WeakKeyDictionary()
_read: WeakKeyDictionary[Store, KeptSnapshot] = WeakKeyDictionary()


def current_tally(store: Store) -> Tally:
    with building, collector_paused():
        revision = store.revision
        if store not in _kept or _kept[store][0] != revision:
            _kept.clear()
            reading = read_again(store, _read.pop(store, None))
            _read.clear()
            _read[store], _kept[store] = reading, (revision, count(reading.snapshot))
        return _kept[store][1]
