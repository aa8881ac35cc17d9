"""The CPU and memory of a call or a program. It imports little, since a child's peak memory starts from ours."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


def own_seconds(work: Callable[[], object]) -> float:
    before = time.process_time()
    work()
    return time.process_time() - before


class Usage(NamedTuple):
    cpu_seconds: float
    peak_mib: float


def usage_of(*command: object, **popen_options: Any) -> Usage:
    """What a program and its children take."""
    with tempfile.TemporaryFile() as log:
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": log}
        process = subprocess.Popen([*map(str, command)], **quiet | popen_options)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{shlex.join(process.args)} failed:\n{log.read()[-2000:].decode(errors='replace')}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def program_seconds(*command: object, stdin: Path | str = os.devnull, stdout: Path | str = os.devnull) -> float:
    """The CPU that a program and its children take on one thread."""
    with Path(stdin).open("rb") as given, Path(stdout).open("wb") as printed:
        return usage_of(*command, stdin=given, stdout=printed, env=os.environ | {"OMP_NUM_THREADS": "1"}).cpu_seconds
