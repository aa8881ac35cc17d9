"""The built-in search beside moses2's cube pruning, on one phrase table, language model and set of weights.

    BLEUCUBE_CORPORA=... MOSES_HOME=... python benchmarks/decoding.py

The built-in system trains and tunes on 50,000 Europarl pairs. moses2 gets that model in its own fastest formats, with
the reordering scores inside the phrase table. Its start-up is left out of its time; nothing is left out of builtin's.
"""

import argparse
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from clock import own_seconds, program_seconds
from peers import corpus_lines, located, tokenised
from sacrebleu import BLEU

from bleucube.corpus.detokenising import detokenise
from bleucube.corpus.encoded import EncodedText
from bleucube.engines.moses.escaping import escape, escaped_lines, unescape
from bleucube.engines.plain_text import write_lines
from bleucube.smt.align.pipeline import align
from bleucube.smt.choices import DEFAULT_TUNER, Search
from bleucube.smt.decode.pipeline import Weights, translate
from bleucube.smt.lm.pipeline import LanguageModel, estimate, write_arpa
from bleucube.smt.phrase_table import PhraseTable
from bleucube.smt.phrases.pipeline import table_for, train_translation_model
from bleucube.smt.tune.pipeline import tune

CORPUS, PAIRS, DEV_LINES = "europarl-fr-en", 50_000, 500
SEARCHES = [Search(pop_limit=50, stack_size=10, beam_width=5), Search(pop_limit=100, stack_size=15, beam_width=6)]
MOSES_NAMES = {
    "lm": "LM0",
    "translation": "TranslationModel0",
    "reordering": "LexicalReordering0",
    "distortion": "Distortion0",
    "word_penalty": "WordPenalty0",
    "phrase_penalty": "PhrasePenalty0",
}


def train(test: EncodedText) -> tuple[PhraseTable, LanguageModel, Weights]:
    source, target, dev, reference = (
        tokenised(corpus_lines(CORPUS, split, language, limit), language)
        for split, limit in [("train", PAIRS), ("dev", DEV_LINES)]
        for language in ("fr", "en")
    )
    alignment, lm = align(source, target), estimate(target)
    model = train_translation_model(source, target, alignment)
    dev_table, test_table = (table_for(model, source, target, alignment, text) for text in (dev, test))
    return test_table, lm, tune(dev_table, lm, dev, [reference], seed=1, tuner=DEFAULT_TUNER, search=Search()).weights


def table_lines(table: PhraseTable, text: EncodedText) -> Iterator[str]:
    phrases = table.phrases

    def spell(vocabulary, words) -> str:
        return " ".join(escape(vocabulary[word]) for word in words.tolist())

    def probabilities(logs) -> str:
        return " ".join(f"{value:.6g}" for value in np.exp(logs.astype(np.float64)).tolist())

    targets = [
        spell(table.vocabulary, phrases.target_words[start:end]) for start, end in pairwise(phrases.target_starts)
    ]
    for phrase, place in zip(*np.unique(phrases.at, return_index=True), strict=True):
        if phrase >= 0:
            start, last = divmod(place, phrases.at.shape[1])
            source = spell(text.vocabulary, text.words[start : start + last + 1])
            for pair in range(phrases.first_pair[phrase], phrases.first_pair[phrase + 1]):
                scores, reordering = probabilities(phrases.scores[pair]), probabilities(phrases.reordering[pair])
                yield f"{source} ||| {targets[pair]} ||| {scores} ||| ||| 1 1 1 ||| ||| {{{{LexRO {reordering}}}}}"


def export(folder: Path, table: PhraseTable, lm: LanguageModel, text: EncodedText, weights: Weights) -> Path:
    """Returns moses.ini."""
    write_lines(folder / "table", sorted(table_lines(table, text)))
    program_seconds(
        located("MOSES_HOME", "bin", "CreateProbingPT2"),
        *("--input-pt", folder / "table", "--output-dir", folder / "phrases"),
        *("--num-scores", 4, "--num-lex-scores", 6, "--log-prob"),
    )
    escaped = LanguageModel(lm.trie, [*map(escape, lm.vocabulary)], lm.counts, lm.discount_fallback)
    write_arpa(escaped, folder / "lm.arpa")
    program_seconds(located("MOSES_HOME", "bin", "build_binary"), folder / "lm.arpa", folder / "lm.bin")
    factors = "input-factor=0 output-factor=0"
    lines = [
        *("[input-factors]", "0", "[mapping]", "0 T 0", "[distortion-limit]", str(Search.distortion_limit)),
        *("[feature]", "UnknownWordPenalty", "WordPenalty", "PhrasePenalty", "Distortion"),
        f"ProbingPT name=TranslationModel0 num-features=4 {factors} path={folder / 'phrases'}",
        f"LexicalReordering num-features=6 type=wbe-msd-bidirectional-fe-allff {factors} property-index=0",
        f"KENLM name=LM0 factor=0 path={folder / 'lm.bin'}",
        *("[weight]", "UnknownWordPenalty0= 1"),
        *(f"{MOSES_NAMES[name]}= {' '.join(map(str, values))}" for name, values in weights.items()),
    ]
    write_lines(folder / "moses.ini", lines)
    return folder / "moses.ini"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pop-limits", type=int, nargs="+", default=[10, 25, 50, 100, 400], help="for moses2")
    options = parser.parse_args()
    moses2 = located("MOSES_HOME", "bin", "moses2")
    text = tokenised(corpus_lines(CORPUS, "test-in", "fr"), "fr")
    metric = BLEU(lowercase=True, references=[corpus_lines(CORPUS, "test-in", "en")])
    table, lm, weights = train(text)

    def show(name: str, seconds: float, output: list[str]) -> None:
        bleu = metric.corpus_score([detokenise(line, "en") for line in output], None).score
        print(f"{name:36}{seconds:8.2f}{len(text.words) / seconds:12,.0f}{bleu:8.2f}", flush=True)

    def run_builtin(search: Search) -> None:
        output: list[str] = []
        seconds = own_seconds(lambda: output.extend(translate(table, lm, text, weights, search=search)))
        show(f"builtin, pop limit {search.pop_limit}{' (default)' if search == Search() else ''}", seconds, output)

    print(f"{len(text.words):,} source tokens\n{'':36}{'CPU s':>8}{'tokens/s':>12}{'BLEU':>8}")
    for search in (*SEARCHES, Search()):
        run_builtin(search)
    with tempfile.TemporaryDirectory() as folder:
        source, printed = Path(folder, "source"), Path(folder, "output")
        write_lines(source, escaped_lines(text))
        command = (moses2, "-f", export(Path(folder), table, lm, text, weights), "-threads", 1, "-search-algorithm", 1)
        start_up = program_seconds(*command)
        for limit in options.pop_limits:
            seconds = program_seconds(*command, "-cube-pruning-pop-limit", limit, stdin=source, stdout=printed)
            output = [*map(unescape, printed.read_text(encoding="utf-8").splitlines())]
            show(f"moses2, pop limit {limit}", seconds - start_up, output)


if __name__ == "__main__":
    main()
