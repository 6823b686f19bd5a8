"""Defects mined from history, passages left out of reviews, own categories, and the import behind each row."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TEXT_COLUMNS = {
    "case_references": ("fix_commit", "fix_message", "fix_diff"),
    "concerns": ("own_category",),
    "ratings": ("own_category",),
    "rubric_scores": ("action", "questions"),
    "runs": ("checkout_gaps",),
}
IMPORTED = ("cases", "case_references", "runs", "findings")
# History that goes with its finding or run when their import is taken back.
REMOVABLE = {
    "placements": ("findings", "finding_id"),
    "matches": ("findings", "finding_id"),
    "raw_outputs": ("runs", "run_id"),
}


def upgrade() -> None:
    # Alembic adds a foreign key on SQLite by rebuilding the table, which other tables' keys forbid.
    for table in IMPORTED:
        op.execute(f"ALTER TABLE {table} ADD COLUMN import_id INTEGER REFERENCES events (id)")
    _let_imports_be_taken_back()
    op.add_column("study", sa.Column("answer_revisions", sa.Integer(), nullable=False, server_default="0"))
    for table, names in TEXT_COLUMNS.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Text()))
    op.create_table(
        "left_out_passages",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_left_out_passages_run_id", "left_out_passages", ["run_id"])
    op.create_table(
        "defect_candidates",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("repository", sa.Text(), nullable=False),
        sa.Column("fix", sa.Text(), nullable=False),
        sa.Column("introduced", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("path", sa.Text()),
        sa.Column("severity", sa.Text()),
        sa.Column("line", sa.Integer()),
        sa.Column("decision", sa.Text()),
        sa.Column("decided_by", sa.Text()),
        sa.Column("decided_at", sa.Double()),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_defect_candidates_commits", "defect_candidates", ["fix", "introduced"], unique=True)


def _let_imports_be_taken_back() -> None:
    # Without it, deleting each concern would read every placement.
    op.create_index("ix_placements_concern_id", "placements", ["concern_id"])
    for table, (owner, column) in REMOVABLE.items():
        is_kept = (
            f"NOT EXISTS (SELECT 1 FROM {owner} JOIN events ON events.submission = 'take back ' || {owner}.import_id "
            f"WHERE {owner}.id = OLD.{column})"
        )
        trigger = f"CREATE TRIGGER {table}_no_delete BEFORE DELETE ON {table} FOR EACH ROW"
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"DROP TRIGGER {table}_no_delete ON {table}")
            op.execute(
                f"CREATE FUNCTION keep_{table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF {is_kept} THEN "
                "RAISE integrity_constraint_violation USING MESSAGE = 'history is append-only'; END IF; "
                "RETURN OLD; END $$"
            )
            op.execute(f"{trigger} EXECUTE FUNCTION keep_{table}()")
        else:
            op.execute(f"DROP TRIGGER {table}_no_delete")
            op.execute(f"{trigger} WHEN {is_kept} BEGIN SELECT RAISE(ABORT, 'history is append-only'); END")
