"""What a study holds beside its six tables: rubric scores, models' answers, passages left out, and exposures."""

from collections import Counter

from sqlalchemy import select

from reviewbench.domain.records import Exposed, MachineAnswer, ReviewScores
from reviewbench.domain.vocabulary import RunStatus
from reviewbench.intake.batch import LeftOutPassage
from reviewbench.intake.loading.load_context import Loading
from reviewbench.store.engine.bulk_rows import Values, insert_rows, rows_where_in
from reviewbench.store.exposure import expose
from reviewbench.store.person_names import person_ids
from reviewbench.store.tables import cases, findings, left_out_passages, machine_answers, rubric_scores, runs
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest


class _Subjects:
    """The ids of what a row may be about."""

    def __init__(self, loading: Loading) -> None:
        counted = select(cases.c.name, runs.c.arm, runs.c.repetition, runs.c.id).join(cases)
        queries = {
            "case": select(cases.c.name, cases.c.id),
            "finding": select(findings.c.name, findings.c.id),
            "run": counted.where(runs.c.status != RunStatus.EXCLUDED),
        }
        self._ids = {
            (kind, *row[:-1]): row[-1] for kind, query in queries.items() for row in loading.connection.execute(query)
        }

    def id_of(self, source: str, kind: str, *name: object) -> int:
        if (kind, *name) not in self._ids:
            raise UserError(f"{source}: there is no {kind} '{', '.join(map(str, name))}' in this study or import.")
        return int(self._ids[kind, *name])


def load_scores(loading: Loading, records: list[ReviewScores]) -> None:
    """Oldest first, so that each person's newest scores are the ones that count here too."""
    connection, subjects = loading.connection, _Subjects(loading)
    people = person_ids(connection, (record.rater for record in records))
    rows: dict[str, Values] = {}
    stored = {(row.run_id, row.person_id, row.at) for row in connection.execute(select(rubric_scores))}
    for record in records:
        run_id = subjects.id_of(record.source, "run", record.case, record.arm, record.repetition)
        if (key := (run_id, people[record.rater], record.at)) not in stored:
            given = record.model_dump(
                include={"scores", "basis", "action", "questions", "seconds", "after_reveal", "at"}
            )
            rows[digest(*key)] = {
                "run_id": run_id,
                "person_id": key[1],
                "submission": f"import-{digest(*key)}",
                **given,
            }
    loading.added["scores"] += len(insert_rows(connection, rubric_scores, list(rows.values())))


def load_machine_answers(loading: Loading, records: list[MachineAnswer]) -> None:
    connection, subjects = loading.connection, _Subjects(loading)
    # Two calls can end at the same moment, and each has its cost.
    stored = Counter((row.at, row.task, row.case_id) for row in connection.execute(select(machine_answers)))
    rows = []
    for record in records:
        source = record.source
        about = {
            "case_id": subjects.id_of(source, "case", record.case),
            "finding_id": record.finding and subjects.id_of(source, "finding", record.finding),
            "run_id": record.arm and subjects.id_of(source, "run", record.case, record.arm, record.repetition),
        }
        stored[key := (record.at, record.task, about["case_id"])] -= 1
        if stored[key] < 0:
            rows.append(about | record.model_dump(include={"task", "model", "answer", "cost_usd", "at"}))
    loading.added["machine_answers"] += len(insert_rows(connection, machine_answers, rows))


def load_left_out(loading: Loading, records: list[LeftOutPassage]) -> None:
    """A run keeps the passages that it first came with."""
    counted = select(*runs.c["id", "case_id", "arm", "repetition"]).where(runs.c.status != RunStatus.EXCLUDED)
    case_ids = dict(
        tuple(row)
        for row in rows_where_in(
            loading.connection, select(*cases.c["name", "id"]), cases.c.name, {record.case for record in records}
        )
    )
    run_ids = {
        tuple(row[1:]): row.id for row in rows_where_in(loading.connection, counted, runs.c.case_id, case_ids.values())
    }
    kept = left_out_passages.c.run_id
    done = {row.run_id for row in rows_where_in(loading.connection, select(kept), kept, run_ids.values())}
    rows = []
    for record in records:
        run_id = run_ids.get((case_ids.get(record.case), record.arm, record.repetition))
        if run_id is None:
            raise UserError(f"{record.source}: arm '{record.arm}' has no such run on case '{record.case}'.")
        if run_id not in done:
            rows.append({"run_id": run_id, "reason": record.reason, "text": record.text.replace("\x00", "\ufffd")})
    insert_rows(loading.connection, left_out_passages, rows)


def load_exposures(loading: Loading, records: list[Exposed]) -> None:
    subjects, people = _Subjects(loading), person_ids(loading.connection, (record.person for record in records))
    for record in records:
        case_id = subjects.id_of(record.source, "case", record.case)
        finding_id = subjects.id_of(record.source, "finding", record.finding) if record.finding else None
        expose(loading.connection, people[record.person], case_id, record.kind, finding_id)
