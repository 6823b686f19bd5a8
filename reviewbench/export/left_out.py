"""The passages of reviews that were not taken as findings."""

from collections.abc import Collection

from sqlalchemy import select

from reviewbench.intake.batch import LeftOutPassage
from reviewbench.store.study_store import Store
from reviewbench.store.tables import cases, left_out_passages, runs
from reviewbench.support.errors import UserError, suggest

LEFT_OUT = (
    select(cases.c.name.label("case"), runs.c.arm, runs.c.repetition, *left_out_passages.c["reason", "text"])
    .join_from(left_out_passages, runs)
    .join(cases)
    .order_by(left_out_passages.c.id)
)


def read_left_out(store: Store, only_arms: Collection[str], only_cases: Collection[str]) -> list[LeftOutPassage]:
    query = LEFT_OUT
    with store.read() as connection:
        for kind, column, wanted in (("arm", runs.c.arm, only_arms), ("case", cases.c.name, only_cases)):
            known = list(connection.scalars(select(column).distinct()))
            for name in wanted:
                if name not in known:
                    raise UserError(f"There is no {kind} '{name}' in this study.{suggest(name, known)}")
            query = query.where(column.in_(wanted)) if wanted else query
        return [LeftOutPassage(**row) for row in connection.execute(query).mappings()]
