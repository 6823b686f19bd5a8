"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

HISTORY = ("events", "exposures", "machine_answers", "matches", "placements", "ratings", "raw_outputs", "rubric_scores")


def upgrade() -> None:
    op.create_table(
        "cases",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("position", sa.Text(), nullable=False),
        sa.Column("needs_matching", sa.Boolean(), nullable=False),
        sa.Column("clean", sa.Boolean()),
        sa.Column("title", sa.Text()),
        sa.Column("kind", sa.Text()),
        sa.Column("family", sa.Text()),
        sa.Column("split", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("base", sa.Text()),
        sa.Column("head", sa.Text()),
        sa.Column("repository", sa.Text()),
        sa.Column("reproduce", sa.Text()),
        sa.Column("acceptable", sa.Text()),
        sa.Column("irrelevant", sa.Text()),
        sa.Column("context", sa.Text()),
        sa.Column("contract", sa.Text()),
        sa.Column("policy", sa.Text()),
        sa.Column("prior_comments", sa.Text()),
        sa.Column("gold_review", sa.Text()),
        sa.Column("answer_key", sa.Text()),
        sa.Column("diff", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_cases_key", "cases", ["key"], unique=True)
    op.create_index("ix_cases_name", "cases", ["name"], unique=True)
    op.create_index("ix_cases_position", "cases", ["position"], unique=True)
    op.create_table(
        "events",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text()),
        sa.Column("submission", sa.Text()),
        sa.Column("after_reveal", sa.Boolean(), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_events_kind", "events", ["kind", "actor"])
    op.create_index("ix_events_submission", "events", ["submission"], unique=True)
    op.create_table(
        "people",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.Double()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_people_folded_name", "people", ["folded_name"], unique=True)
    op.create_table(
        "study",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("protocol", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("address", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "case_references",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("category", sa.Text()),
        sa.Column("severity", sa.Text()),
        sa.Column("path", sa.Text()),
        sa.Column("line", sa.Integer()),
        sa.Column("end_line", sa.Integer()),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_case_references_name", "case_references", ["case_id", "name"], unique=True)
    op.create_table(
        "concerns",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("reviewed", sa.Boolean(), nullable=False),
        sa.Column("card_id", sa.Integer()),
        sa.Column("wanted", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("round", sa.Text(), nullable=False),
        sa.Column("category", sa.Text()),
        sa.Column("severity", sa.Text()),
        sa.Column("origin", sa.Text()),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_concerns_name", "concerns", ["case_id", "name"], unique=True)
    op.create_index("ix_concerns_wanted", "concerns", ["case_id", "wanted"])
    op.create_table(
        "links",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double()),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_links_person_id", "links", ["person_id"])
    op.create_index("ix_links_token_hash", "links", ["token_hash"], unique=True)
    op.create_table(
        "matching_holds",
        sa.Column("case_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"]),
        sa.PrimaryKeyConstraint("case_id"),
    )
    op.create_table(
        "run_holds",
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("arm", sa.Text(), nullable=False),
        sa.Column("repetition", sa.Integer(), nullable=False),
        sa.Column("runner", sa.Text(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("progress", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.PrimaryKeyConstraint("case_id", "arm", "repetition"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("arm", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("repetition", sa.Integer(), nullable=False),
        sa.Column("implied", sa.Boolean(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("queue_seconds", sa.Double()),
        sa.Column("cost_usd", sa.Double()),
        sa.Column("concurrency", sa.Integer()),
        sa.Column("mandatory_pages_complete", sa.Boolean()),
        sa.Column("treatment_delivered", sa.Boolean()),
        sa.Column("format_compliant", sa.Boolean()),
        sa.Column("exclusion_reason", sa.Text()),
        sa.Column("cost_basis", sa.Text()),
        sa.Column("price_basis", sa.Text()),
        sa.Column("model", sa.Text()),
        sa.Column("provider", sa.Text()),
        sa.Column("reasoning", sa.Text()),
        sa.Column("started_at", sa.Text()),
        sa.Column("metrics", sa.JSON(), nullable=False),
        sa.Column("configuration", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_runs_arm", "runs", ["arm", "model"])
    op.create_index("ix_runs_case_id", "runs", ["case_id"])
    op.create_index(
        "ix_runs_counted",
        "runs",
        ["case_id", "arm", "repetition"],
        unique=True,
        sqlite_where=sa.text("status <> 'excluded'"),
        postgresql_where=sa.text("status <> 'excluded'"),
    )
    op.create_table(
        "source_files",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("side", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_source_files_path", "source_files", ["case_id", "side", "path"], unique=True)
    op.create_table(
        "card_holds",
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("concern_id", sa.Integer(), nullable=False),
        sa.Column("on_screen", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["concern_id"], ["concerns.id"]),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"]),
        sa.PrimaryKeyConstraint("person_id", "concern_id"),
    )
    op.create_index("ix_card_holds_concern_id", "card_holds", ["concern_id"])
    op.create_table(
        "findings",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer()),
        sa.Column("concern_id", sa.Integer()),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("blinded", sa.Boolean(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("published", sa.Boolean(), nullable=False),
        sa.Column("late", sa.Boolean(), nullable=False),
        sa.Column("line", sa.Integer()),
        sa.Column("end_line", sa.Integer()),
        sa.Column("side", sa.Text(), nullable=False),
        sa.Column("wording", sa.Text()),
        sa.Column("part_of", sa.Text()),
        sa.Column("path", sa.Text()),
        sa.Column("arm_severity", sa.Text()),
        sa.Column("verifier", sa.Text()),
        sa.Column("neutral_text", sa.Text()),
        sa.Column("restated_from", sa.Text()),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.ForeignKeyConstraint(["concern_id"], ["concerns.id"]),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_findings_case_id", "findings", ["case_id"])
    op.create_index("ix_findings_concern_id", "findings", ["concern_id"])
    op.create_index("ix_findings_key", "findings", ["key"], unique=True)
    op.create_index("ix_findings_name", "findings", ["name"], unique=True)
    op.create_index("ix_findings_run_id", "findings", ["run_id"])
    op.create_table(
        "raw_outputs",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_raw_outputs_run_id", "raw_outputs", ["run_id"])
    op.create_table(
        "rubric_scores",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("scores", sa.JSON(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("after_reveal", sa.Boolean(), nullable=False),
        sa.Column("submission", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"]),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_rubric_scores_person_id", "rubric_scores", ["person_id"])
    op.create_index("ix_rubric_scores_run_id", "rubric_scores", ["run_id"])
    op.create_index("ix_rubric_scores_submission", "rubric_scores", ["submission"], unique=True)
    op.create_table(
        "exposures",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("finding_id", sa.Integer()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.ForeignKeyConstraint(["finding_id"], ["findings.id"]),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_exposures_case_id", "exposures", ["case_id"])
    op.create_index("ix_exposures_person_id", "exposures", ["person_id"])
    op.create_table(
        "machine_answers",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("finding_id", sa.Integer()),
        sa.Column("run_id", sa.Integer()),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        sa.Column("cost_usd", sa.Double()),
        sa.Column("at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"]),
        sa.ForeignKeyConstraint(["finding_id"], ["findings.id"]),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_machine_answers_case_id", "machine_answers", ["case_id"])
    op.create_index("ix_machine_answers_finding_id", "machine_answers", ["finding_id"])
    op.create_table(
        "matches",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("finding_id", sa.Integer(), nullable=False),
        sa.Column("reference_ids", sa.JSON(), nullable=False),
        sa.Column("references_seen", sa.Integer(), nullable=False),
        sa.Column("event_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"]),
        sa.ForeignKeyConstraint(["finding_id"], ["findings.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_matches_finding_id", "matches", ["finding_id"])
    op.create_table(
        "placements",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("finding_id", sa.Integer(), nullable=False),
        sa.Column("concern_id", sa.Integer()),
        sa.Column("confirmed", sa.Boolean(), nullable=False),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("event_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["concern_id"], ["concerns.id"]),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"]),
        sa.ForeignKeyConstraint(["finding_id"], ["findings.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_placements_finding_id", "placements", ["finding_id"])
    op.create_table(
        "ratings",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("finding_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("round", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text()),
        sa.Column("category", sa.Text()),
        sa.Column("severity", sa.Text()),
        sa.Column("origin", sa.Text()),
        sa.Column("seconds", sa.Double()),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("after_reveal", sa.Boolean(), nullable=False),
        sa.Column("after_matching", sa.Boolean(), nullable=False),
        sa.Column("not_blind", sa.Boolean(), nullable=False),
        sa.Column("reused", sa.Boolean(), nullable=False),
        sa.Column("replaces", sa.Integer()),
        sa.Column("submission", sa.Text(), nullable=False),
        sa.Column("evidence", sa.Text()),
        sa.ForeignKeyConstraint(["finding_id"], ["findings.id"]),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"]),
        sa.ForeignKeyConstraint(["replaces"], ["ratings.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_ratings_finding_id", "ratings", ["finding_id"])
    op.create_index("ix_ratings_person_id", "ratings", ["person_id"])
    op.create_index("ix_ratings_replaces", "ratings", ["replaces"], unique=True)
    op.create_index("ix_ratings_submission", "ratings", ["submission"], unique=True)
    _make_history_append_only()


def _make_history_append_only() -> None:
    refusal = "BEGIN SELECT RAISE(ABORT, 'history is append-only'); END"
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION refuse_rewrite() RETURNS trigger LANGUAGE plpgsql AS "
            "$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'history is append-only'; END $$"
        )
        refusal = "EXECUTE FUNCTION refuse_rewrite()"
    for table in HISTORY:
        for action in ("update", "delete"):
            op.execute(f"CREATE TRIGGER {table}_no_{action} BEFORE {action} ON {table} {refusal}")
