"""Word alignment of the Hansards: CPU for both directions, and the error rate, beside fast_align and eflomal.

    BLEUCUBE_CORPORA=... MOSES_TOOLS=... python benchmarks/alignment.py [--eflomal PATH]

MOSES_TOOLS holds fast_align and atools. `pip install eflomal` gives eflomal-align, in any environment.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from clock import own_seconds, program_seconds
from peers import located, read_tokens

from bleucube.engines.plain_text import write_lines
from bleucube.smt.align.pipeline import align, warm_up
from bleucube.smt.alignment import Alignment

sys.path.append(str(Path(__file__).parents[1]))
from tests.smt.align.hansards import error_rate, hansards_text, parse_links

SYMMETRISATIONS = ("grow-diag-final-and", "intersect")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--eflomal", default="eflomal-align")
    eflomal = shutil.which(parser.parse_args().eflomal) or parser.error("give the path of eflomal-align in --eflomal")
    fast_align, atools = located("MOSES_TOOLS", "fast_align"), located("MOSES_TOOLS", "atools")
    hansards = located("BLEUCUBE_CORPORA", "hansards-fr-en")
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        french, english, pairs, forward, reverse, links = (
            Path(folder, name) for name in ("fr", "en", "pairs", "forward", "reverse", "links")
        )
        source, target = ([*text.lines()] for text in hansards_text(hansards))
        # fast_align gives up on a text with an empty side.
        kept = [pair for pair in zip(source, target, strict=True) if all(pair)]
        write_lines(french, (pair[0] for pair in kept))
        write_lines(english, (pair[1] for pair in kept))
        write_lines(pairs, map(" ||| ".join, kept))

        ours = own_seconds(lambda: align(read_tokens(french), read_tokens(english)).save(links))
        print(f"{len(kept):,} pairs\n{'':12}{'CPU s':>8}{'× builtin':>11}  error: {', '.join(SYMMETRISATIONS)}")
        print(f"{'builtin':12}{ours:8.1f}{1:11.1f}  {error_rate(hansards, Alignment.load(links)):.4f}", flush=True)

        def show(name: str, seconds: float) -> None:
            errors = []
            for method in SYMMETRISATIONS:
                program_seconds(atools, "-i", forward, "-j", reverse, "-c", method, stdout=links)
                alignment = Alignment.from_links([*map(parse_links, links.read_text().splitlines())])
                if len(alignment) != len(kept):
                    sys.exit(f"{name} aligned {len(alignment):,} of {len(kept):,} pairs.")
                errors.append(f"{error_rate(hansards, alignment):.4f}")
            print(f"{name:12}{seconds:8.1f}{seconds / ours:11.1f}  {', '.join(errors)}", flush=True)

        command = (fast_align, "-i", pairs, "-d", "-o", "-v")
        show("fast_align", program_seconds(*command, stdout=forward) + program_seconds(*command, "-r", stdout=reverse))
        show("eflomal", program_seconds(eflomal, "-i", pairs, "-f", forward, "-r", reverse, "--overwrite"))


if __name__ == "__main__":
    main()
