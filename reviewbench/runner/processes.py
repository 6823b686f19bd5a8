"""Runs a program, and ends everything that it started."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from reviewbench.support import limits
from reviewbench.support.failures import Cause, Failure, Stop
from reviewbench.support.http.deadline import Deadline

FOLDER_PREFIX = "reviewbench-run-"
_WATCH_SECONDS = 0.05


def run_process(
    arguments: list[str],
    *,
    folder: Path,
    environment: dict[str, str],
    streams: tuple[Path, Path, Path],
    deadline: Deadline,
    started: Callable[[int], None],
) -> int:
    """Its exit code. The streams are files, so that a child which outlives it cannot hold a pipe open."""
    deadline.remaining()
    with streams[0].open("rb") as stdin, streams[1].open("wb") as stdout, streams[2].open("wb") as stderr:
        try:
            process = subprocess.Popen(
                arguments,
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise Failure(Stop.SETUP, f"{arguments[0]} could not be started: {error}") from error
    done, stopped = threading.Event(), list[Exception]()

    def watch() -> None:
        try:
            started(process.pid)
            while not done.wait(_WATCH_SECONDS):
                deadline.remaining()
                refuse_large_output(*streams[1:])
        except Exception as error:
            stopped.append(error)
            end_group(process.pid)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    code = process.wait()
    done.set()
    _kill_group(process.pid)
    if stopped:
        raise stopped[0]
    return code


def refuse_large_output(*files: Path) -> None:
    if any(file.stat().st_size > limits.ARM_OUTPUT_BYTES for file in files):
        raise Failure(Cause.CUT_OFF, f"the output passed the limit of {limits.ARM_OUTPUT_BYTES // limits.MEGABYTE} MB")


def end_group(pid: int) -> None:
    """The group, and descendants that have left it. Windows has only the latter."""
    family = []
    with suppress(psutil.Error):
        family = [leader := psutil.Process(pid), *leader.children(recursive=True)]
    _kill_group(pid)
    for member in family:
        with suppress(psutil.Error):
            member.kill()


def _kill_group(pid: int) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def birth_of(pid: int) -> float | None:
    """Tells a process from a later one with the same id. None once it has ended."""
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else process.create_time()
    except psutil.Error:
        return None


def is_running(pid: int, birth: float | None) -> bool:
    now = birth_of(pid)
    return now is not None and birth is not None and abs(now - birth) < 1


def clear_away(leftovers: dict[str, Any]) -> None:
    """End the command and remove the checkout that an attempt left on this machine."""
    if "pid" in leftovers and is_running(leftovers["pid"], leftovers["birth"]):
        end_group(leftovers["pid"])
    if (folder := Path(leftovers.get("folder", ""))).name.startswith(FOLDER_PREFIX):
        shutil.rmtree(folder, ignore_errors=True)
        # Windows keeps read-only files, such as git's packs.
        for path in folder.rglob("*"):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)
