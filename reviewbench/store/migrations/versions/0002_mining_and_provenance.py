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


def upgrade() -> None:
    # Alembic adds a foreign key on SQLite by rebuilding the table, which other tables' keys forbid.
    for table in IMPORTED:
        op.execute(f"ALTER TABLE {table} ADD COLUMN import_id INTEGER REFERENCES events (id)")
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
