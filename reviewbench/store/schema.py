"""Brings a database to this release's format."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from reviewbench.domain.errors import UserError

# Repeated here so that opening a current study need not load Alembic. A test keeps it equal to Alembic's head.
FORMAT = "0001"
MIGRATIONS = Path(__file__).parent / "migrations"


def stored_format(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))


def upgrade(connection: Connection) -> None:
    stored = stored_format(connection)
    if stored and stored > FORMAT:
        raise UserError(
            f"This study has format {stored}, from a newer ReviewBench; this release reads up to {FORMAT}. "
            "Upgrade ReviewBench to open it."
        )

    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
