"""One builtin cell, from raw text to BLEU on three test sets, on more and more of Europarl.

    BLEUCUBE_CORPORA=... python benchmarks/scale.py              # CPU and memory, and their line
    BLEUCUBE_CORPORA=... python benchmarks/scale.py --threads 2  # wall time against one core: needs an idle machine

Each cell is one `bleucube run`. Linux only.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import xarray as xr
from cell import ENGINES, STAGE_OF, STAGES, compile_kernels, tree_seconds
from cell_corpora import Corpus

from bleucube.engines.protocol import OUTPUT_FILE
from bleucube.flow.store import Store

EUROPARL = Corpus("europarl-fr-en", {})
ALL_PAIRS, PAPERS_PAIRS = 1_032_678, 18_000_000
CPU, WALL, MEMORY = "CPU s, whole tree", "wall s", "peak MiB, whole tree"


def tree_bytes() -> int:
    """The memory of this process's descendants, with each shared page counted once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def run_cell(pairs: int, threads: int) -> tuple[dict[str, float], list[bytes]]:
    """The figures, and the translations."""
    with tempfile.TemporaryDirectory() as texts, ThreadPoolExecutor(1) as pool:
        EUROPARL._replace(limits={"train": pairs}).write_texts(Path(texts))
        (folder := Path(texts, "builtin")).mkdir()
        sweep, run = EUROPARL.write_sweep(folder, "builtin", ENGINES["builtin"]), folder / "run"
        command = ["-m", "bleucube", "run", sweep, "--out", run]
        started, peak = time.monotonic(), 0
        running = pool.submit(tree_seconds, [sys.executable, *command, "--jobs", str(threads)])
        while wait([running], timeout=0.5).not_done:
            peak = max(peak, tree_bytes())
        whole = {CPU: running.result(), WALL: time.monotonic() - started, MEMORY: peak / 2**20}

        store = Store(run)
        records = [record for key in sorted(store.published()) if (record := store.record(key))]
        seconds, mebibytes = Counter(), Counter()
        for record in records:
            stage = STAGE_OF.get(record.kind, "statistics")
            seconds[stage] += record.cpu_seconds
            mebibytes[stage] = max(mebibytes[stage], record.peak_memory_bytes / 2**20)
        with xr.open_dataset(run / "learning_curve.nc") as cube:
            bleu = {f"BLEU {test}": cube.bleu.sel(seed=0, test_set=test).item() for test in EUROPARL.tests}
        figures = {
            **whole,
            **{f"  CPU s, {stage}": seconds[stage] for stage in STAGES},
            **{f"  peak MiB, {stage}": mebibytes[stage] for stage in STAGES},
            **bleu,
        }
        scored = [store.folder(record.key) for record in records if record.kind == "score"]
        return figures, [(step / OUTPUT_FILE).read_bytes() for step in scored]


def show(columns: dict[str, dict[str, float]]) -> None:
    print(pd.DataFrame(columns).to_string(float_format="{:.2f}".format))


def growth(sizes: list[int]) -> None:
    cells = [run_cell(pairs, 1)[0] for pairs in sizes]
    show({f"{pairs:,} pairs": cell for pairs, cell in zip(sizes, cells, strict=True)})
    if len(sizes) > 1:
        beyond = (PAPERS_PAIRS - sizes[-1]) / (sizes[-1] - sizes[0])
        line = {name: cells[-1][name] + beyond * (cells[-1][name] - cells[0][name]) for name in (CPU, MEMORY)}
        print(f"By their line, {PAPERS_PAIRS:,} pairs: {line[CPU] / 3600:.1f} CPU h, {line[MEMORY] / 1024:.0f} GiB")


def speed_up(pairs: int, threads: int) -> None:
    (one, translations), (many, threaded) = run_cell(pairs, 1), run_cell(pairs, threads)
    show({"1 thread": one, f"{threads} threads": many})
    if len(translations) != len(EUROPARL.tests) or translations != threaded:
        sys.exit("The translations differ.")
    print(f"{pairs:,} pairs: {one[WALL] / many[WALL]:.2f} times as fast, with identical translations")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, nargs="+", default=[100_000, ALL_PAIRS], help="the first lines to use")
    parser.add_argument("--threads", type=int, default=1, help="compare this many with one, at the largest size")
    options = parser.parse_args()
    sizes = sorted({min(pairs, ALL_PAIRS) for pairs in options.pairs})
    compile_kernels()
    if options.threads > 1:
        speed_up(sizes[-1], options.threads)
    else:
        growth(sizes)


if __name__ == "__main__":
    main()
