"""Loads a batch in the order in which its tables depend on each other."""

from collections import Counter

from sqlalchemy import Connection

from reviewbench.domain.vocabulary import Silence
from reviewbench.intake.batch import Batch
from reviewbench.intake.loading.diff_prefixes import without_diff_prefixes
from reviewbench.intake.loading.import_record import last_ids, record_import
from reviewbench.intake.loading.likely_corrections import correction_warnings
from reviewbench.intake.loading.load_cases import load_cases, load_references
from reviewbench.intake.loading.load_companions import load_exposures, load_left_out, load_machine_answers, load_scores
from reviewbench.intake.loading.load_concerns import load_concerns
from reviewbench.intake.loading.load_context import Loading
from reviewbench.intake.loading.load_findings import load_findings
from reviewbench.intake.loading.load_judgments import load_matches, load_ratings
from reviewbench.intake.loading.load_runs import RunLoader
from reviewbench.store.derived.standings import settle_cases
from reviewbench.store.rows.candidate_rows import add_candidates, expose_confirmers
from reviewbench.store.stored_protocol import stored_protocol


def load_batch(
    connection: Connection,
    batch: Batch,
    *,
    silence: Silence | None = None,
    actor: str | None = None,
    logged: bool = True,
) -> Counter[str]:
    """Load inside the caller's write transaction, and count what was new, by kind.

    The runner logs its own start and stop, so its many batches are not `logged` as imports.
    """
    loading = Loading(connection, stored_protocol(connection), actor)
    before = last_ids(connection) if logged else None
    load_cases(loading, batch)
    load_references(loading, without_diff_prefixes(loading, batch.references))
    findings = without_diff_prefixes(loading, batch.findings)
    run_loader = RunLoader(loading)
    run_loader.load(batch.runs, [finding for finding in findings if not finding.reused], silence)
    finding_ids = load_findings(loading, findings, run_loader)
    load_concerns(loading, findings, finding_ids)
    if batch.matches:
        load_matches(loading, batch.matches)
    if batch.ratings:
        load_ratings(loading, batch.ratings)
    if batch.scores:
        load_scores(loading, batch.scores)
    if batch.machine_answers:
        load_machine_answers(loading, batch.machine_answers)
    if batch.exposures:
        load_exposures(loading, batch.exposures)
    if batch.left_out:
        load_left_out(loading, batch.left_out)
    if batch.defect_candidates:
        add_candidates(connection, batch.defect_candidates)
    expose_confirmers(connection, loading.case_ids.values())
    settle_cases(connection, loading.protocol.raters, loading.touched)
    added = +loading.added
    if added and before:
        if batch.provenance:
            loading.amended.add(None)
        record_import(loading, before)
        given = dict(zip(finding_ids, findings, strict=True))
        batch.warnings = correction_warnings(loading, before, given, batch.references)
    return added
