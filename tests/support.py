"""Helpers that build studies the way users do."""

import csv
import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from reviewbench.cli.main import commands
from reviewbench.store.engine.postgres import URL_VARIABLE

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared data sets are not beside this checkout")
ON_POSTGRES = bool(os.environ.get(URL_VARIABLE))
sqlite_only = pytest.mark.skipif(ON_POSTGRES, reason="it tests SQLite itself")
postgres_only = pytest.mark.skipif(not ON_POSTGRES, reason="it needs PostgreSQL: run `make test-postgres`")

S, U, X = "supported", "unsupported", "unresolved"


def invoke(*arguments):
    return CliRunner().invoke(commands, [str(argument) for argument in arguments], catch_exceptions=False)


def cli(*arguments):
    """Run a command that must succeed, and return its standard output."""
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def cli_json(*arguments):
    return json.loads(cli(*arguments, "--json"))


def cli_error(*arguments):
    """Run a command that must fail, and return its message."""
    result = invoke(*arguments)
    assert result.exit_code != 0, result.output
    return result.stderr


def write_tables(folder, **tables):
    """Write each list of dicts as a CSV named after its kind."""
    folder.mkdir(parents=True, exist_ok=True)
    for kind, rows in tables.items():
        with (folder / f"{kind}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
    return folder


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def finding(name, text=None, **columns):
    """A findings row, on case c1 from arm alpha unless told."""
    return {"finding": name, "case": "c1", "arm": "alpha", "text": text or f"Claim {name}", **columns}


def rating(name, rater, verdict, **columns):
    return {"finding": name, "rater": rater, "verdict": verdict, **columns}
