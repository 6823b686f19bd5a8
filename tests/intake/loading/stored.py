"""What a study holds."""

from sqlalchemy import select

from reviewbench.store import tables


def rows(study, table):
    with study.read() as connection:
        return connection.execute(select(table).order_by(*table.primary_key)).all()


def everything(study):
    """Every row of every table, but for the study's own, whose revision only keys caches."""
    return {table.name: rows(study, table) for table in tables.metadata.sorted_tables if table is not tables.study}


def verdicts(study):
    """The verdict of each finding's concern, by the finding's name."""
    of_concern = {concern.id: concern.verdict for concern in rows(study, tables.concerns)}
    return {finding.name: of_concern.get(finding.concern_id) for finding in rows(study, tables.findings)}


def run_keys(study):
    names = {case.id: case.name for case in rows(study, tables.cases)}
    return sorted((names[run.case_id], run.arm, run.repetition, run.status) for run in rows(study, tables.runs))
