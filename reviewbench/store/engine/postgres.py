"""A PostgreSQL engine for one study's schema."""

from sqlalchemy import Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.schema import CreateSchema

from reviewbench.store.engine.transactions import is_writing, transaction
from reviewbench.support.errors import UserError
from reviewbench.support.hashing import digest


def open_postgres(address: str, schema_name: str, *, is_new: bool) -> Engine:
    engine = _engine(address)
    quoted = engine.dialect.identifier_preparer.quote_schema(schema_name)
    lock = int(digest(schema_name), 16) >> 1

    # A pooler may give each transaction another server connection, so nothing is set for longer than one.
    # Compiling a query takes longer than any here runs.
    settings = f"SET LOCAL search_path TO {quoted}; SET LOCAL jit TO off"

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(
            f"{settings}; SELECT pg_advisory_xact_lock({lock})"
            if is_writing(connection)
            else f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {settings}"
        )

    with transaction(engine, writing=is_new) as connection:
        if is_new:
            connection.execute(CreateSchema(schema_name, if_not_exists=True))
        elif not inspect(connection).has_schema(schema_name):
            raise UserError(f"The database that {URL_VARIABLE} names does not hold this study ({schema_name}).")
    return engine


def _engine(address: str) -> Engine:
    """No message repeats the address, which may hold a password."""
    try:
        url = make_url(address)
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError(url.get_backend_name())
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            # A prepared statement stays on its server connection, which a pooler hands to others.
            connect_args={"connect_timeout": 10, "prepare_threshold": None},
            isolation_level="READ COMMITTED",
            max_overflow=15,
            pool_pre_ping=True,
        )
    except (ArgumentError, ValueError):
        raise UserError(f"{URL_VARIABLE} must look like postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    except ImportError as error:
        raise UserError('PostgreSQL needs its driver. In the checkout, run: pip install ".[postgres]"') from error


URL_VARIABLE = "REVIEWBENCH_DATABASE_URL"
