"""One cell, from raw text to BLEU: `builtin` beside the standard and the fastest Moses, on the same text.

    BLEUCUBE_CORPORA=... MOSES_HOME=... MOSES_TOOLS=... python benchmarks/cell.py

Each tuning is one `bleucube run` on one core. Finished tunings are kept in --out, so the same command resumes, and
`--systems builtin --redo` measures builtin again and prints it beside the Moses figures that are there. Linux only.
"""

import argparse
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

import moses_by_hand
import pandas as pd
import xarray as xr
from cell_corpora import CORPORA, OTHERS, PROFILED, TINY, Corpus

from bleucube.atomic import replace_text
from bleucube.flow.store import Store

ENGINES = {
    "builtin": {"engine": "builtin"},
    "fastest": {"engine": "moses", "aligner": "fast_align", "decoder": "moses2", "search": "cube", "tuner": "kbmira"},
    "standard": {"engine": "moses"},
}
BY_HAND = {f"{name}-by-hand": name for name in ("fastest", "standard")}
STAGES = {
    "tokenise": ("tokenise", "moses-corpus"),
    "LM": ("lm", "moses-lm"),
    "align": ("align", "moses-classes", "moses-align", "moses-fast-align", "moses-symmetrize"),
    "phrases": ("tm", "moses-tm"),
    "filter": ("table", "moses-filter"),
    "tune": ("tune", "moses-tune"),
    "decode": ("decode", "moses-decode"),
    "score": ("score",),
    "statistics": (),  # every other kind of step
}
STAGE_OF = {kind: stage for stage, kinds in STAGES.items() for kind in kinds}
# Later tunings repeat only these.
EACH_TUNING = ("tune", "decode", "score")
PR_SET_CHILD_SUBREAPER = 36


class Tuning(NamedTuple):
    stages: dict[str, float]
    tree_seconds: float
    peak_mib: float
    bleu: dict[str, float]


def tree_seconds(command: list[str | Path]) -> float:
    """The CPU of a command and of all its descendants. Orphans become this process's children, so they count too."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = os.times()
    subprocess.run(command, check=True, stdout=sys.stderr)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def run_engine(folder: Path, corpus: Corpus, system: str, number: int) -> Tuning:
    run = folder / "run"
    store = Store(run)
    # Tuning that went on from a checkpoint would look cheap.
    shutil.rmtree(run / "checkpoints", ignore_errors=True)
    counted = folder / "counted.json"
    earlier = set(json.loads(counted.read_text())) if number else set()
    # While a seed is left to do, the run keeps its filtered tables.
    sweep = corpus.write_sweep(folder, system, ENGINES[system], seeds=number + 2)
    seconds = tree_seconds(
        [sys.executable, "-m", "bleucube", "run", sweep, "--out", run, "--jobs", "1", "--only", f"seed={number}"]
    )
    records = [record for key in store.published() - earlier if (record := store.record(key))]
    stages: Counter[str] = Counter()
    for record in records:
        stages[STAGE_OF.get(record.kind, "statistics")] += record.cpu_seconds
    with xr.open_dataset(run / "learning_curve.nc") as cube:
        bleu = {test: cube.bleu.sel(seed=number, test_set=test).item() for test in corpus.tests}
    counted.write_text(json.dumps(sorted(store.published())))
    return Tuning(stages, seconds, max(record.peak_memory_bytes for record in records) / 2**20, bleu)


def run_by_hand(folder: Path, corpus: Corpus, system: str, number: int) -> Tuning:
    stages, peak_mib, bleu = moses_by_hand.run(folder, BY_HAND[system] == "fastest", number, corpus.tests)
    return Tuning(stages, sum(stages.values()), peak_mib, bleu)


def compile_kernels() -> None:
    with tempfile.TemporaryDirectory() as folder:
        TINY.write_texts(Path(folder))
        Path(folder, "builtin").mkdir()
        run_engine(Path(folder, "builtin"), TINY, "builtin", 0)


def load(folder: Path) -> list[Tuning]:
    file = folder / "tunings.json"
    return [Tuning(*values) for values in json.loads(file.read_text())] if file.exists() else []


def measure(folder: Path, corpus: Corpus, system: str, count: int) -> None:
    tunings = load(folder)
    if not tunings:
        # The first tuning gives the whole tree's CPU, so it must be one run from the start.
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    for number in range(len(tunings), count):
        print(f"{folder.parent.name}, {system}: tuning {number + 1} of {count}", file=sys.stderr)
        tunings.append((run_by_hand if system in BY_HAND else run_engine)(folder, corpus, system, number))
        replace_text(folder / "tunings.json", json.dumps(tunings))


def column(tunings: list[Tuning]) -> dict[str, float]:
    """A cell: the first run, with its own tuning, decoding and scoring replaced by the mean of all."""
    first = tunings[0]
    stages = {
        stage: mean(tuning.stages.get(stage, 0) for tuning in (tunings if stage in EACH_TUNING else [first]))
        for stage in STAGES
    }
    outside = first.tree_seconds - sum(first.stages.values())
    values = {
        "tunings": len(tunings),
        **{f"  {stage}": seconds for stage, seconds in stages.items()},
        "CPU s, stages": sum(stages.values()),
        "  start-up, driver, report": outside,
        "CPU s, whole tree": sum(stages.values()) + outside,
        "peak MiB of a stage": max(tuning.peak_mib for tuning in tunings),
    }
    for test in first.bleu:
        scores = [tuning.bleu[test] for tuning in tunings]
        values[f"BLEU {test}"] = mean(scores)
        values[f"  {test} SD"] = stdev(scores) if len(scores) > 1 else float("nan")
    return values


def bleu_gaps(lead: pd.Series) -> str:
    return ", ".join(f"{row.removeprefix('BLEU ')} {gap:+.2f}" for row, gap in lead.filter(like="BLEU ").items())


def comparisons(table: pd.DataFrame) -> list[str]:
    lines = []
    moses = [name for name in ("fastest", "standard") if name in table]
    if "builtin" in table and moses:
        for name in moses:
            ratio = table[name] / table.builtin
            lines.append(
                f"CPU, {name} / builtin: {ratio['CPU s, whole tree']:.1f} ({ratio['CPU s, stages']:.1f} in stages)"
            )
        lines.append(f"BLEU, builtin - the better Moses: {bleu_gaps(table.builtin - table[moses].max(axis=1))}")
    for hand, name in BY_HAND.items():
        if hand in table and name in table:
            ratio, gaps = table[name] / table[hand], bleu_gaps(table[name] - table[hand])
            lines.append(
                f"{name} against by hand: CPU × {ratio['CPU s, whole tree']:.3f} "
                f"({ratio['CPU s, stages']:.3f} in stages); BLEU {gaps}"
            )
    return lines


def show(folder: Path) -> None:
    columns = {name: column(tunings) for name in (*ENGINES, *BY_HAND) if (tunings := load(folder / name))}
    if columns:
        table = pd.DataFrame(columns)
        text = table.to_string(float_format="{:.2f}".format, na_rep="-")
        print(folder.name, text, *comparisons(table), "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs/cell-benchmark"))
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=[*PROFILED])
    parser.add_argument(
        "--systems", nargs="*", choices=[*ENGINES, *BY_HAND], default=[*ENGINES], help="with none, only print"
    )
    parser.add_argument("--tunings", type=int, default=3)
    parser.add_argument("--redo", action="store_true", help="forget what was measured for these systems and corpora")
    options = parser.parse_args()
    if BY_HAND.keys() & options.systems and OTHERS.keys() & options.corpora:
        parser.error(f"Moses by hand runs only on {', '.join(PROFILED)}")
    if "builtin" in options.systems:
        compile_kernels()
    for system in options.systems:
        for corpus in options.corpora:
            folder = options.out.absolute() / corpus / system
            CORPORA[corpus].write_texts(folder.parent)
            if options.redo:
                (folder / "tunings.json").unlink(missing_ok=True)
            measure(folder, CORPORA[corpus], system, options.tunings)
    for corpus in options.corpora:
        show(options.out / corpus)


if __name__ == "__main__":
    main()
