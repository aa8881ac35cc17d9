"""Small kinds of step, for the tests and benchmarks of flow and cluster."""

import os
import sys
import time
from pathlib import Path

from bleucube.errors import StepError
from bleucube.flow.program import run_program
from bleucube.flow.step import Kind, Step

ADD = Kind("add", 1, "tests.flow.kinds:add")
SCRATCH = Kind("scratch", 1, "tests.flow.kinds:add", holds="scratch")
SCORE = Kind("score", 1, "tests.flow.kinds:add", holds="score")
SCRIPT = Kind("script", 1, "tests.flow.kinds:script")
RESUMABLE = Kind("resumable", 1, "tests.flow.kinds:script", checkpoints=True)
WARMED = Kind("warmed", 1, "tests.flow.kinds:report_warmth", warm_up="tests.flow.kinds:warm_up")
PRIMED = Kind("primed", 1, "tests.flow.kinds:report_priming", warm_up="tests.flow.kinds:prime")

warmed_in = primed_in = None


def add(workspace, number, inputs=(), padding=0):
    if number is None:
        raise StepError("There is no number to add.")
    total = number + sum(int((folder / "total").read_text()) for folder in inputs)
    (workspace.folder / "total").write_text(f"{total}" + " " * padding)
    return {"total": total, "threads": workspace.threads}


def script(workspace, code, inputs=(), name=None):
    """Runs a shell script, which finds its folders and its allowance in the environment."""
    env = {
        "OUT": str(workspace.folder),
        "CHECKPOINT": str(workspace.checkpoint),
        "MEMORY": str(workspace.memory_bytes),
        "PYTHON": sys.executable,
        "STEP_PID": str(os.getpid()),
        "NAME": str(name),
    }
    cwd = str(Path.cwd())
    run_program(["sh", "-c", code], env=env)
    return {"memory": workspace.memory_bytes, "cwd": cwd}


def warm_up():
    global warmed_in
    warmed_in = os.getpid()
    while time.process_time() < 1:
        pass


def report_warmth(workspace, number):
    return {"warmed_in": warmed_in, "pid": os.getpid(), "blas": os.environ.get("OPENBLAS_NUM_THREADS")}


def prime():
    global primed_in
    primed_in = os.getpid()


def report_priming(workspace):
    return {"primed_in": primed_in}


def adding(number, *inputs, kind=ADD, padding=0, **options):
    return Step(kind, {"number": number, "inputs": inputs, "padding": padding}, label=f"n={number}", **options)


def scripted(code, *inputs, name="it", kind=SCRIPT, **options):
    return Step(kind, {"code": code, "inputs": inputs, "name": name}, label=str(name), **options)
