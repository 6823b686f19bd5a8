"""Runs, stated in a runs table or implied by findings."""

from collections import Counter, defaultdict

from sqlalchemy import select

from reviewbench.domain.errors import UserError
from reviewbench.domain.phrases import counted
from reviewbench.domain.records import Finding, Run
from reviewbench.domain.vocabulary import RunStatus, Silence
from reviewbench.intake.loading.context import Loading, refuse_changes, refuse_lookalikes
from reviewbench.store.amendments import freeze_protocol
from reviewbench.store.rows import Values, insert_rows, rows_where_in, update_rows
from reviewbench.store.tables import cases, raw_outputs, runs

RunKey = tuple[int, str, int]
"""Case id, arm and repetition."""

_KEY_FIELDS = {"case", "arm", "repetition"}


class RunLoader:
    def __init__(self, loading: Loading) -> None:
        self.loading = loading
        self.counted: dict[RunKey, Values] = {}
        self.excluded: dict[RunKey, list[Values]] = defaultdict(list)
        self._new: list[Values] = []
        self._described: dict[int, Values] = {}
        self._outputs: list[tuple[Values, str]] = []
        for row in rows_where_in(loading.connection, select(runs), runs.c.case_id, loading.case_ids.values()):
            self._remember(row._asdict())

    def load(self, records: list[Run], findings: list[Finding], silence: Silence | None) -> None:
        connection = self.loading.connection
        known_arms = set(connection.scalars(select(runs.c.arm).distinct()))
        named: list[Run | Finding] = [*records, *findings]
        arms = {record.arm: record.source for record in reversed(named) if record.arm not in known_arms}
        refuse_lookalikes("arm", known_arms | self.loading.protocol.arms.keys(), dict(reversed(arms.items())))

        self._add_stated(records)
        implying = self._add_implied(findings)
        if (implying and silence is None) or (findings and silence == Silence.CLEAN):
            self._settle_silence(implying or findings, known_arms, silence)

        insert_rows(connection, runs, self._new)
        update_rows(connection, runs, self._described)
        insert_rows(connection, raw_outputs, [{"run_id": run["id"], "content": text} for run, text in self._outputs])
        self.loading.added["runs"] += len(self._new) + len(self._described)
        if self._new:
            freeze_protocol(connection)

    def run_of(self, finding: Finding) -> Values:
        key = self._key(finding)
        if key in self.counted and not finding.excluded_run:
            return self.counted[key]
        if not self.excluded[key]:
            raise UserError(f"{finding.source}: excluded_run is set, but {_describe(finding)} has no excluded row.")
        return self.excluded[key][-1]

    def _key(self, record: Run | Finding) -> RunKey:
        return self.loading.case_ids[record.case], record.arm, record.repetition

    def _remember(self, row: Values) -> None:
        key = (row["case_id"], row["arm"], row["repetition"])
        if row["status"] == RunStatus.EXCLUDED:
            self.excluded[key].append(row)
        else:
            self.counted[key] = row

    def _add(self, key: RunKey, values: Values, *, implied: bool = False, output: str | None = None) -> None:
        row = {"case_id": key[0], "arm": key[1], "repetition": key[2], "implied": implied, **values}
        self._new.append(row)
        self._remember(row)
        if output is not None:
            self._outputs.append((row, output.encode(errors="replace").decode().replace("\x00", "\ufffd")))

    def _add_stated(self, records: list[Run]) -> None:
        exclusions_seen: Counter[tuple[RunKey, str]] = Counter()
        for record in records:
            key, values = self._key(record), record.model_dump(exclude=_KEY_FIELDS)
            held = self.counted.get(key)
            if record.status == RunStatus.EXCLUDED:
                # Two attempts can look alike and each has its cost, so alike rows are counted, not merged.
                exclusions_seen[key, repr(values)] += 1
                alike = sum(values.items() <= row.items() for row in self.excluded[key])
                if exclusions_seen[key, repr(values)] > alike:
                    self._add(key, values, output=record.raw_output)
            elif held is None:
                self._add(key, values, output=record.raw_output)
            elif held["implied"]:
                held.update(values, implied=False)
                self._described[held["id"]] = {**values, "implied": False}
            else:
                advice = "A run has one counted row: give a repeat its own repetition, or mark an attempt excluded."
                refuse_changes(_describe(record), record.source, held, values, advice)
        self._refuse_late_exclusions(records)

    def _refuse_late_exclusions(self, records: list[Run]) -> None:
        for record in records:
            if record.status == RunStatus.EXCLUDED and self.counted.get(self._key(record), {}).get("implied"):
                raise UserError(
                    f"{record.source}: {_describe(record)} already counts, because its findings were imported. "
                    "If they came from a rerun, add that rerun's row too."
                )

    def _add_implied(self, findings: list[Finding]) -> list[Finding]:
        implying = []
        for finding in findings:
            key = self._key(finding)
            if key not in self.counted and not self.excluded[key] and not finding.excluded_run:
                self._add(key, _COMPLETED, implied=True)
                implying.append(finding)
        return implying

    def _settle_silence(self, findings: list[Finding], known_arms: set[str], silence: Silence | None) -> None:
        """No finding may mean a clean review or no review, and the figures differ."""
        connection = self.loading.connection
        case_ids = {name: case_id for name, case_id in connection.execute(select(cases.c.name, cases.c.id))}
        existing = {tuple(row) for row in connection.execute(select(runs.c.case_id, runs.c.arm, runs.c.repetition))}
        existing.update(self.counted, (key for key, rows in self.excluded.items() if rows))

        expected = {(case, *pair) for pair in {(f.arm, f.repetition) for f in findings} for case in case_ids}
        earlier_arms = known_arms - self.loading.protocol.arms.keys() - {finding.arm for finding in findings}
        expected |= {(case, arm, 1) for arm in earlier_arms for case in self.loading.new_cases}
        gaps = sorted(gap for gap in expected if (case_ids[gap[0]], *gap[1:]) not in existing)
        if gaps and silence is None:
            case, arm, repetition = gaps[0]
            others = f" (nor do {counted(len(gaps) - 1, 'other')})" if len(gaps) > 1 else ""
            raise UserError(
                f"{findings[0].source.rpartition(', ')[0]}: arm '{arm}' has no finding and no run on case '{case}', "
                f"repetition {repetition}{others}. Did it find nothing there, or not run? "
                "Import a runs table with the findings, or add --silence clean or --silence missing."
            )
        for case, arm, repetition in gaps:
            self._add((case_ids[case], arm, repetition), _COMPLETED, implied=True)


_COMPLETED = Run(case="any", arm="any").model_dump(exclude=_KEY_FIELDS)


def _describe(record: Run | Finding) -> str:
    return f"the run of arm '{record.arm}' on case '{record.case}', repetition {record.repetition},"
