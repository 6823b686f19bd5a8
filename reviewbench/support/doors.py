"""The way by which the user came, so that a message can name an option as they would give it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum


class Door(StrEnum):
    COMMAND_LINE = "command line"
    APP = "the app"
    PYTHON = "Python"


Controls = Mapping[str | tuple[str, str], str]
"""The labels on a page, by the argument that each sets, or by the argument and its value."""

_ENTERED: ContextVar[tuple[Door, Controls]] = ContextVar("door", default=(Door.PYTHON, {}))


@contextmanager
def entering(door: Door, controls: Controls | None = None) -> Iterator[None]:
    token = _ENTERED.set((door, controls or {}))
    try:
        yield
    finally:
        _ENTERED.reset(token)


def current_door() -> Door:
    return _ENTERED.get()[0]


def switch(argument: str) -> str:
    """`--holdout` or `holdout=True`."""
    return f"{argument}=True" if current_door() == Door.PYTHON else option(argument)


def option(argument: str, value: str | None = None, *, flag: str | None = None) -> str:
    """`--silence clean`, `silence="clean"` or a control's label. `flag` is for one with another name."""
    door, controls = _ENTERED.get()
    if door == Door.PYTHON:
        return f"the {argument} argument" if value is None else f'{argument}="{value}"'
    if label := (value and controls.get((argument, value))) or controls.get(argument):
        return f"“{label}”"
    return f"--{flag or argument.replace('_', '-')} {value or ''}".rstrip()
