"""Time the commands and their Python calls on the demo's run and on a run of many cells.

    python benchmarks/commands.py FOLDER [--cells 10000]

The large run is the demo's corpus on a 100-size curve. One of its cells is trained; the others' steps are filled with
links to that cell's results, which is all the same to commands that only survey and collect.
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from clock import usage_of

import bleucube
from bleucube.flow.store import RECORD, Store
from bleucube.locations import shipped
from bleucube.runs.experiment import Experiment
from bleucube.runs.folder import RunFolder


def measure(title, *argv):
    usage = usage_of(sys.executable, *argv)
    print(f"{title:<42}{usage.cpu_seconds:7.2f} CPU s{usage.peak_mib:7.0f} MiB", flush=True)


def command(title, *arguments):
    measure(title, "-m", "bleucube", *arguments)


def call(title, expression):
    measure(title, "-c", f"import bleucube; bleucube.{expression}")


def write_large_sweep(folder, cells):
    data = (shipped("jobs") / "demo.toml").read_text().partition("[learning_curve]")[0]
    sweep = folder / f"{cells}.toml"
    sweep.write_text(f"{data}[learning_curve]\nsizes = {{ linear = 100 }}\nsamples = {(cells - 1) // 99}\n")
    return sweep


def fill(sweep, run):
    bleucube.run(sweep, out=run, only={"train_size": 1655}, progress=False)
    experiment, store = Experiment(RunFolder(run).definition()), Store(run)
    trained = max(experiment.cells, key=lambda cell: cell.size)
    for cell in experiment.cells:
        pairs = list(zip(cell.goals(), trained.goals(), strict=True))
        for step, twin in pairs:
            if not store.folder(step.key).exists():
                _link(store, step, twin)
                pairs += zip(step.inputs, twin.inputs, strict=True)


def _link(store, step, twin):
    folder, record = store.folder(step.key), store.record(twin.key)
    folder.mkdir(parents=True)
    for name in () if record.freed else record.files:
        (folder / name).hardlink_to(store.folder(twin.key) / name)
    (folder / RECORD).write_text(json.dumps(record._replace(key=step.key)._asdict()))


def time_reading(name, sweep, run):
    command(f"{name}: plan", "plan", sweep, "--out", run)
    call(f"{name}: bleucube.plan", f"plan({str(sweep)!r}, out={str(run)!r})")
    command(f"{name}: status", "status", run)
    call(f"{name}: bleucube.status", f"status({str(run)!r})")
    command(f"{name}: run, with nothing to do", "run", sweep, "--out", run)
    command(f"{name}: fit", "fit", run)
    call(f"{name}: bleucube.fit", f"fit({str(run)!r})")
    command(f"{name}: predict", "predict", run, "--at", "1M")
    command(f"{name}: report", "report", run, "--out", run.with_suffix(".html"))
    command(f"{name}: export", "export", run)
    command(f"{name}: gc --dry-run", "gc", run, "--dry-run")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cells", type=int, default=10_000)
    options = parser.parse_args()
    options.folder.mkdir(parents=True)
    demo, large = options.folder / "demo", options.folder / "large"

    command("--help", "--help")
    command("demo", "demo", "--out", demo)
    time_reading("demo", shipped("jobs") / "demo.toml", demo)

    name, sweep = f"{options.cells:,} cells", write_large_sweep(options.folder, options.cells)
    command(f"{name}: plan, before the run", "plan", sweep, "--out", large)
    command("ten times that: plan", "plan", write_large_sweep(options.folder, 10 * options.cells), "--out", large)
    # In a process of its own, since a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(fill, sweep, large).result()
    command(f"{name}: run, only to collect", "run", sweep, "--out", large)
    time_reading(name, sweep, large)


if __name__ == "__main__":
    main()
