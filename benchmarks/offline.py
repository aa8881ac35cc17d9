"""Time and memory of `fit`, `predict` and `report` on synthetic cubes with the paper's cells and test sentences.

python -m benchmarks.offline FOLDER
"""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.clock import usage_of

# Table 1 of Turchi, Goutte and Cristianini (2012).
FRENCH = {"giga": 3000, "emea": 3051, "emea2": 3051, "news2009": 2489, "news2011": 3030}
CHINESE = {"un": 10_000, "hkh": 5000, "nist": 1357, "news": 10_317}
CUBES = ("giga/learning_curve.nc", "un/learning_curve.nc", "giga/lm_tm.nc")


def write_cubes(folder: Path) -> None:
    """Some test sentences are seen in training, so that `bleu_unseen` is resampled too."""
    from tests.cube.synthetic import curve_cube, grid_cube, write_with_sentences

    def domains(sentences):
        return {name: "out" if at else "in" for at, name in enumerate(sentences)}

    on_grid = {name: FRENCH[name] for name in ("giga", "emea", "news2009")}
    designs = [
        (curve_cube([913_800 * k for k in range(1, 21)], 3, test_sets=domains(FRENCH)), FRENCH),
        (curve_cube([9703 * 2**k for k in range(10)], 10, test_sets=domains(CHINESE)), CHINESE),
        (grid_cube([1_827_600 * k for k in range(1, 11)], test_sets=domains(on_grid)), on_grid),
    ]
    for name, (cube, sentences) in zip(CUBES, designs, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_with_sentences(cube, folder / name, list(sentences.values()), seen_every=50)


def measure(*arguments: object) -> str:
    usage = usage_of(sys.executable, "-m", "bleucube", *arguments)
    return f"{arguments[0]} {usage.cpu_seconds:.2f} CPU s, {usage.peak_mib:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="the cubes are written here, unless they are there already")
    folder = parser.parse_args().folder
    if not all((folder / name).exists() for name in CUBES):
        # In a process of its own: a child's peak memory starts from its parent's.
        if os.fork() == 0:
            write_cubes(folder)
            os._exit(0)
        os.wait()
    for name in (*CUBES, "giga"):
        source = folder / name
        figures = measure("fit", source), measure("predict", source, "--at", "400%")
        print(f"{name:24}", *figures, measure("report", source, "--out", folder / "report.html"), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
