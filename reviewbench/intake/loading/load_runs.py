"""Runs, stated in a runs table or implied by findings."""

from collections import Counter

from sqlalchemy import select

from reviewbench.domain.records import Finding, Run
from reviewbench.domain.vocabulary import RunStatus, Silence
from reviewbench.intake.loading.load_context import Loading, RunKey, refuse_changes, refuse_lookalikes, same_value
from reviewbench.intake.loading.silent_runs import refuse_silence, silent_runs
from reviewbench.store.amendments import freeze_protocol
from reviewbench.store.engine.bulk_rows import Values, insert_rows, rows_where_in, update_rows
from reviewbench.store.tables import raw_outputs, runs
from reviewbench.support.errors import UserError

_KEY_FIELDS = {"case", "arm", "repetition"}


class RunLoader:
    def __init__(self, loading: Loading) -> None:
        self.loading = loading
        self.counted: dict[RunKey, Values] = {}
        self.excluded: dict[RunKey, list[Values]] = {}
        self._new: list[Values] = []
        self._described: dict[int, Values] = {}
        self._outputs: list[tuple[Values, str]] = []
        for row in rows_where_in(loading.connection, select(runs), runs.c.case_id, loading.case_ids.values()):
            self._remember(row._asdict())

    def load(self, records: list[Run], findings: list[Finding], silence: Silence | None) -> None:
        connection = self.loading.connection
        self._refuse_lookalike_arms([*records, *findings])
        self._add_stated(records)
        implying = self._add_implied(findings)
        known = self.counted.keys() | self.excluded.keys()
        if implying and silence is None:
            refuse_silence(self.loading, implying, known)
        elif findings and silence == Silence.CLEAN:
            for key in silent_runs(self.loading, findings, known):
                self._add(key, _COMPLETED, implied=True)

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
        if key not in self.excluded:
            raise UserError(f"{finding.source}: excluded_run is set, but {_describe(finding)} has no excluded row.")
        return self.excluded[key][-1]

    def _refuse_lookalike_arms(self, records: list[Run | Finding]) -> None:
        # Listing the study's arms reads every run, which a runner must not pay for each time.
        familiar = {arm for _, arm, _ in self.counted} | self.loading.protocol.runs_wanted().keys()
        if others := {record.arm: record.source for record in reversed(records) if record.arm not in familiar}:
            known = familiar.union(self.loading.connection.scalars(select(runs.c.arm).distinct()))
            refuse_lookalikes("arm", known, {arm: others[arm] for arm in reversed(others) if arm not in known})

    def _key(self, record: Run | Finding) -> RunKey:
        return self.loading.case_ids[record.case], record.arm, record.repetition

    def _remember(self, row: Values) -> None:
        key = (row["case_id"], row["arm"], row["repetition"])
        if row["status"] == RunStatus.EXCLUDED:
            self.excluded.setdefault(key, []).append(row)
        else:
            self.counted[key] = row

    def _add(self, key: RunKey, values: Values, *, implied: bool = False, output: str | None = None) -> None:
        row = {"case_id": key[0], "arm": key[1], "repetition": key[2], "implied": implied, **values}
        self._new.append(row)
        self._remember(row)
        self._keep_output(row, output)

    def _keep_output(self, row: Values, output: str | None) -> None:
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
                alike = sum(_is_alike(row, values) for row in self.excluded.get(key, []))
                if exclusions_seen[key, repr(values)] > alike:
                    self._add(key, values, output=record.raw_output)
            elif held is None:
                self._add(key, values, output=record.raw_output)
            elif held["implied"]:
                held.update(values, implied=False)
                self._described[held["id"]] = {**values, "implied": False}
                self.loading.amended.add(held["import_id"])
                self._keep_output(held, record.raw_output)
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
            if key not in self.counted and key not in self.excluded and not finding.excluded_run:
                self._add(key, _COMPLETED, implied=True)
                implying.append(finding)
        return implying


_COMPLETED = Run(case="any", arm="any").model_dump(exclude=_KEY_FIELDS)


def _is_alike(row: Values, values: Values) -> bool:
    return all(same_value(row[name], value) for name, value in values.items())


def _describe(record: Run | Finding) -> str:
    return f"the run of arm '{record.arm}' on case '{record.case}', repetition {record.repetition},"
