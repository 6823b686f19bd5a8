"""Which cases are holdout."""

from sqlalchemy import Connection, case, select

from reviewbench.domain.vocabulary import Split
from reviewbench.store.tables import cases

_kin = cases.alias("kin")
_HOLDOUT_FAMILIES = select(_kin.c.family).where(_kin.c.split == Split.HOLDOUT)

SPLIT = case((cases.c.family.in_(_HOLDOUT_FAMILIES), Split.HOLDOUT.value), else_=cases.c.split).label("split")
"""A case with no split of its own would give away its family's holdout, so it is holdout too."""


def holdout_cases(connection: Connection) -> set[str]:
    return set(connection.scalars(select(cases.c.name).where(SPLIT == Split.HOLDOUT)))
