"""The study's tables, as the newest migration leaves them.

A rating or a match is attached to the finding whose wording the person saw, and applies to whichever concern holds
that finding now. So a merge or a split moves findings and never touches a rating.
"""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text, text

metadata = MetaData()


def _table(name: str, *columns: Any) -> Table:
    # Writers number their own rows, under the write lock, so that a bulk insert knows its ids.
    return Table(name, metadata, Column("id", Integer, primary_key=True, autoincrement=False), *columns)


def _required(kind: type, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: type, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _link(name: str, table: str, *, nullable: bool = False, index: bool = True) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id"), nullable=nullable, index=index)


def _import_link() -> Column[int]:
    """The import event that brought the row, where one is known."""
    return _link("import_id", "events", nullable=True, index=False)


study = _table(
    "study",
    *_required(Text, "key", "secret", "protocol"),
    *_required(Integer, "revision"),
    # How many of the revisions brought nothing but raters' answers.
    Column("answer_revisions", Integer, nullable=False, server_default="0"),
    # Where raters reach the server, for their links.
    *_optional(Text, "address"),
)

events = _table(
    "events",
    *_required(Double, "at"),
    *_required(Text, "kind"),
    *_optional(Text, "actor", "submission"),
    *_required(Boolean, "after_reveal"),
    *_required(JSON, "detail"),
    Index("ix_events_kind", "kind", "actor"),
    Index("ix_events_submission", "submission", unique=True),
)

people = _table(
    "people",
    *_required(Text, "name", "folded_name"),
    *_optional(Double, "seen_at"),
    Index("ix_people_folded_name", "folded_name", unique=True),
)

links = _table(
    "links",
    _link("person_id", "people"),
    *_required(Text, "token_hash", "role"),
    *_required(Double, "created_at", "expires_at"),
    *_optional(Double, "revoked_at"),
    Index("ix_links_token_hash", "token_hash", unique=True),
)

# Long texts come last, so that SQLite need not read past them.
cases = _table(
    "cases",
    *_required(Text, "name", "key", "position"),
    *_required(Boolean, "needs_matching"),
    *_optional(Boolean, "clean"),
    *_optional(Text, "title", "kind", "family", "split", "url", "base", "head", "repository"),
    *_optional(Text, "reproduce", "acceptable", "irrelevant", "context", "contract", "policy", "prior_comments"),
    *_optional(Text, "gold_review", "answer_key", "diff"),
    _import_link(),
    Index("ix_cases_name", "name", unique=True),
    Index("ix_cases_key", "key", unique=True),
    Index("ix_cases_position", "position", unique=True),
)

source_files = _table(
    "source_files",
    _link("case_id", "cases", index=False),
    *_required(Text, "side", "path", "content"),
    Index("ix_source_files_path", "case_id", "side", "path", unique=True),
)

references = _table(
    "case_references",
    _link("case_id", "cases", index=False),
    *_required(Text, "name", "text"),
    *_optional(Text, "category", "severity", "path"),
    *_optional(Integer, "line", "end_line"),
    _import_link(),
    # For a defect that was traced from its fix. Only matchers see these.
    *_optional(Text, "fix_commit", "fix_message", "fix_diff"),
    Index("ix_case_references_name", "case_id", "name", unique=True),
)

# A fix, and a change that may have introduced its defect. Once accepted, that change is a case with a reference.
defect_candidates = _table(
    "defect_candidates",
    *_required(Text, "repository", "fix", "introduced", "confidence", "text"),
    *_optional(Text, "path", "severity"),
    *_optional(Integer, "line"),
    # A decision by nobody came from the command line.
    *_optional(Text, "decision", "decided_by"),
    *_optional(Double, "decided_at"),
    # What the person who decides is shown.
    *_required(JSON, "evidence"),
    Index("ix_defect_candidates_commits", "fix", "introduced", unique=True),
)

_COUNTED = text("status <> 'excluded'")
runs = _table(
    "runs",
    _link("case_id", "cases"),
    *_required(Text, "arm", "status"),
    *_required(Integer, "repetition"),
    # An implied run was inferred from a findings table, and a runs table may still describe it.
    *_required(Boolean, "implied"),
    *_optional(Double, "seconds", "queue_seconds", "cost_usd"),
    *_optional(Integer, "concurrency"),
    *_optional(Boolean, "mandatory_pages_complete", "treatment_delivered", "format_compliant"),
    *_optional(Text, "exclusion_reason", "cost_basis", "price_basis", "model", "provider", "reasoning", "started_at"),
    *_required(JSON, "metrics"),
    *_optional(Text, "configuration", "error"),
    _import_link(),
    # What the arm's checkout lacked, such as submodules or the content behind LFS pointers.
    *_optional(Text, "checkout_gaps"),
    Index("ix_runs_arm", "arm", "model"),
    Index(
        "ix_runs_counted", "case_id", "arm", "repetition", unique=True, sqlite_where=_COUNTED, postgresql_where=_COUNTED
    ),
)

raw_outputs = _table("raw_outputs", _link("run_id", "runs"), *_required(Text, "content"))

# The parts of a run's review that were not taken as findings.
left_out_passages = _table("left_out_passages", _link("run_id", "runs"), *_required(Text, "reason", "text"))

concerns = _table(
    "concerns",
    _link("case_id", "cases", index=False),
    *_required(Text, "name"),
    # False until a matcher has had the chance to join it to another.
    *_required(Boolean, "reviewed"),
    # The rest is derived by `standings`. The card is the finding whose wording raters see; an empty concern has none.
    *_optional(Integer, "card_id"),
    *_required(Integer, "wanted"),
    *_required(Text, "verdict", "round"),
    *_optional(Text, "category", "severity", "origin", "own_category"),
    Index("ix_concerns_name", "case_id", "name", unique=True),
    Index("ix_concerns_wanted", "case_id", "wanted"),
)

findings = _table(
    "findings",
    # The key stands for the finding in a rater's browser. It is random, because names often hold the arm.
    *_required(Text, "name", "key"),
    _link("case_id", "cases"),
    # A wording reused from an earlier study has no run. It lends its concern a verdict, and counts for no arm.
    _link("run_id", "runs", nullable=True),
    # These three repeat the finding's newest placement.
    _link("concern_id", "concerns", nullable=True),
    *_required(Boolean, "confirmed", "retired"),
    # Only a blinded finding's neutral text may reach a rater. Findings of excluded runs are not counted.
    *_required(Boolean, "blinded", "counted", "published", "late"),
    *_optional(Integer, "line", "end_line"),
    *_required(Text, "side"),
    *_optional(Text, "wording", "part_of", "path", "arm_severity", "verifier", "neutral_text"),
    # Where a model restated the claim, the neutral text that it replaced. Matchers check one against the other.
    *_optional(Text, "restated_from"),
    *_required(Text, "text"),
    _import_link(),
    Index("ix_findings_name", "name", unique=True),
    Index("ix_findings_key", "key", unique=True),
)

placements = _table(
    "placements",
    _link("finding_id", "findings"),
    _link("concern_id", "concerns", nullable=True),
    *_required(Boolean, "confirmed", "retired"),
    _link("event_id", "events", index=False),
)

# One check of a finding against its case's references. It lapses if the case gains a reference.
matches = _table(
    "matches",
    _link("finding_id", "findings"),
    *_required(JSON, "reference_ids"),
    *_required(Integer, "references_seen"),
    _link("event_id", "events", index=False),
)

ratings = _table(
    "ratings",
    _link("finding_id", "findings"),
    _link("person_id", "people"),
    *_required(Text, "action", "round"),
    *_optional(Text, "verdict", "category", "severity", "origin"),
    *_optional(Double, "seconds"),
    *_required(Double, "at"),
    *_required(Boolean, "simulated", "after_reveal", "after_matching", "not_blind", "reused"),
    _link("replaces", "ratings", nullable=True, index=False),
    # Chosen by the sender, so that a rating sent twice is saved once.
    *_required(Text, "submission"),
    # For a skip, its reason.
    *_optional(Text, "evidence"),
    # One of the study's own categories. `category` holds the standard one to which it belongs.
    *_optional(Text, "own_category"),
    Index("ix_ratings_submission", "submission", unique=True),
    Index("ix_ratings_replaces", "replaces", unique=True),
)

# A person's scores for one whole review, by criterion.
rubric_scores = _table(
    "rubric_scores",
    _link("run_id", "runs"),
    _link("person_id", "people"),
    *_required(JSON, "scores"),
    # See `current_scores.review_bases`.
    *_required(Text, "basis"),
    *_optional(Double, "seconds"),
    *_required(Double, "at"),
    *_required(Boolean, "after_reveal"),
    *_required(Text, "submission"),
    # As on a rating. A row with none gives scores, and a skip or an undo has no scores.
    *_optional(Text, "action"),
    # A digest of the criteria's questions as they were asked, where it is known.
    *_optional(Text, "questions"),
    Index("ix_rubric_scores_submission", "submission", unique=True),
)

# What a model said of a case, a finding's wording or a run. It is kept apart from what people said, and never counts.
machine_answers = _table(
    "machine_answers",
    _link("case_id", "cases"),
    _link("finding_id", "findings", nullable=True),
    _link("run_id", "runs", nullable=True, index=False),
    *_required(Text, "task", "model"),
    *_required(JSON, "answer"),
    *_optional(Double, "cost_usd"),
    *_required(Double, "at"),
)

# What a person has seen or declared that limits their rating: see `vocabulary.Exposure`.
exposures = _table(
    "exposures",
    _link("person_id", "people"),
    _link("case_id", "cases"),
    _link("finding_id", "findings", nullable=True, index=False),
    *_required(Text, "kind"),
    *_required(Double, "at"),
)

# Holds are working state, not history.
card_holds = Table(
    "card_holds",
    metadata,
    Column("person_id", Integer, ForeignKey("people.id"), primary_key=True),
    Column("concern_id", Integer, ForeignKey("concerns.id"), primary_key=True, index=True),
    *_required(Boolean, "on_screen"),
    *_required(Double, "expires_at"),
)

matching_holds = Table(
    "matching_holds",
    metadata,
    Column("case_id", Integer, ForeignKey("cases.id"), primary_key=True, autoincrement=False),
    _link("person_id", "people", index=False),
    *_required(Double, "expires_at"),
)

# A run in progress. One that outlives its runner marks an interrupted attempt, and keeps what it had spent.
run_holds = Table(
    "run_holds",
    metadata,
    Column("case_id", Integer, ForeignKey("cases.id"), primary_key=True),
    Column("arm", Text, primary_key=True),
    Column("repetition", Integer, primary_key=True),
    *_required(Text, "runner"),
    *_required(Double, "started_at", "expires_at"),
    *_required(JSON, "progress"),
)
