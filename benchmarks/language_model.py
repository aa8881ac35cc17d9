"""Estimate a 4-gram language model from a file of tokens, beside lmplz, and compare the two models' perplexities.

BLEUCUBE_CORPORA=... MOSES_HOME=... python benchmarks/language_model.py [--lines N ...]
"""

import argparse
import tempfile
from pathlib import Path

import kenlm
from clock import own_seconds, program_seconds
from peers import corpus_lines, located, read_tokens, tokenised

from bleucube.engines.plain_text import write_lines
from bleucube.smt.lm.pipeline import LanguageModel, estimate, score_text, warm_up

CORPUS = "europarl-fr-en"


def compare(folder: Path, lines: int) -> None:
    tokens, model, arpa, binary = (folder / name for name in ("tokens", "model", "lm.arpa", "lm.bin"))
    text, test = (tokenised(corpus_lines(CORPUS, *part), "en") for part in [("train", "en", lines), ("test-in", "en")])
    write_lines(tokens, text.lines())
    lmplz = (located("MOSES_HOME", "bin", "lmplz"), "-o", 4, "-S", "2G", "-T", folder)
    seconds = {
        "builtin, to a model ready to use": own_seconds(lambda: estimate(read_tokens(tokens)).save(model)),
        "lmplz, without writing ARPA": program_seconds(*lmplz, "--intermediate", folder / "grams", stdin=tokens),
        "lmplz": program_seconds(*lmplz, stdin=tokens, stdout=arpa),
    }
    building = program_seconds(located("MOSES_HOME", "bin", "build_binary"), arpa, binary)
    seconds["lmplz and build_binary"] = seconds["lmplz"] + building

    print(f"{len(text):,} lines, {len(text.words):,} tokens")
    ours = next(iter(seconds.values()))
    for name, taken in seconds.items():
        print(f"  {name:34}{taken:7.2f} CPU s{taken / ours:6.1f}×")
    totals = (
        score_text(LanguageModel.load(model), test).log10_probabilities.sum(),
        sum(map(kenlm.Model(str(binary)).score, test.lines())),
    )
    perplexities = (10 ** (-total / (len(test.words) + len(test))) for total in totals)
    print("  perplexity: builtin {:.4f}, lmplz {:.4f}".format(*perplexities), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lines", type=int, nargs="+", default=[50_000, 1_000_000], help="of English Europarl")
    options = parser.parse_args()
    warm_up()
    for lines in options.lines:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), lines)


if __name__ == "__main__":
    main()
