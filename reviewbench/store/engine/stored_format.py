"""Brings a database to this release's format."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from reviewbench.support.errors import UserError

# Repeated here so that opening a current study need not load Alembic. A test keeps it equal to Alembic's head.
FORMAT = "0002"
MIGRATIONS = Path(__file__).parent.parent / "migrations"
VERSION_TABLE = "alembic_version"


def readable_format(connection: Connection) -> str | None:
    """The stored format, or None for an empty database."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    stored = str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
    if stored > FORMAT:
        raise UserError(
            f"This study has format {stored}, from a newer ReviewBench; this release reads up to {FORMAT}. "
            "Upgrade ReviewBench to open it."
        )
    return stored


def upgrade(connection: Connection, target: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, target)
