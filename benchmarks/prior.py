"""Does `builtin` owe its BLEU to its default weights? It tunes under a prior around them, and they came from dev sets
like those that it is measured on.

    BLEUCUBE_CORPORA=... python benchmarks/prior.py [--corpora ...] [--seeds N]

This finds other weights by MERT on the Hansards alone, starting from Moses's defaults. Then it tunes each corpus of
cell.py under both priors, and prints the mean and the SD of test BLEU over the seeds.
"""

import argparse
from statistics import mean, stdev

import numpy as np
from cell_corpora import CORPORA, Corpus
from peers import corpus_lines, tokenised
from sacrebleu import BLEU

from bleucube.corpus.detokenising import detokenise
from bleucube.corpus.encoded import EncodedText
from bleucube.smt.align.pipeline import align
from bleucube.smt.choices import DEFAULT_TUNER, Search, Tuner
from bleucube.smt.decode.features import DEFAULT_WEIGHTS, as_vector, as_weights, normalised
from bleucube.smt.decode.pipeline import Decoder, translate
from bleucube.smt.lm.pipeline import estimate
from bleucube.smt.phrase_table import PhraseTable
from bleucube.smt.phrases.pipeline import table_for, train_translation_model
from bleucube.smt.tune.ascent import Vector
from bleucube.smt.tune.rounds import tune_weights

# As train-model.perl writes them.
MOSES_WEIGHTS = {
    "lm": [0.5],
    "translation": [0.2] * 4,
    "reordering": [0.3] * 6,
    "distortion": [0.3],
    "word_penalty": [-1.0],
    "phrase_penalty": [0.2],
}
HANSARDS_PAIRS, HANSARDS_DEV, HANSARDS_SEEDS = 50_000, 1000, 3


class System:
    def __init__(self, source: EncodedText, target: EncodedText, dev: EncodedText, references: list[EncodedText]):
        alignment = align(source, target)
        self._trained = train_translation_model(source, target, alignment), source, target, alignment
        self.lm, self._references = estimate(target), references
        self._decoder = Decoder(self.table(dev), self.lm, dev, Search(), 1)

    def table(self, text: EncodedText) -> PhraseTable:
        return table_for(*self._trained, text)

    def tune(self, start: Vector, seed: int, tuner: Tuner) -> Vector:
        decoder = self._decoder
        outcome = tune_weights(decoder.decode, decoder.vocabulary, self._references, start, seed=seed, tuner=tuner)
        return normalised(outcome.weights)


def hansards_weights() -> Vector:
    """At the default weights' scale, which sets the prior's width."""
    sides = {language: corpus_lines("hansards-fr-en", "train", language) for language in ("fr", "en")}
    drawn = np.random.default_rng(1).permutation(len(sides["fr"]))[: HANSARDS_PAIRS + HANSARDS_DEV]
    source, target, dev, reference = (
        tokenised([lines[line] for line in part], language)
        for part in np.split(drawn, [HANSARDS_PAIRS])
        for language, lines in sides.items()
    )
    system = System(source, target, dev, [reference])
    tuned = sum(system.tune(as_vector(MOSES_WEIGHTS), seed, "mert") for seed in range(HANSARDS_SEEDS))
    return normalised(tuned) * np.abs(as_vector(DEFAULT_WEIGHTS)).sum()


def compare(name: str, corpus: Corpus, priors: dict[str, Vector], seeds: int) -> None:
    language = corpus.targets[0][:2]

    def lines(split: str, suffix: str) -> list[str]:
        return corpus_lines(corpus.folder, split, suffix, corpus.limits.get(split))

    def source(split: str) -> EncodedText:
        return tokenised(lines(split, corpus.source), corpus.source[:2], "source")

    def target(split: str, suffix: str) -> EncodedText:
        return tokenised(lines(split, suffix), language, "target")

    references = [target("dev", suffix) for suffix in corpus.targets]
    system = System(source("train"), target("train", corpus.targets[0]), source("dev"), references)
    tuned = {
        prior: [as_weights(system.tune(start, seed, DEFAULT_TUNER)) for seed in range(seeds)]
        for prior, start in priors.items()
    }
    for test in corpus.tests:
        table = system.table(text := source(test))
        metric = BLEU(lowercase=True, trg_lang=language, references=[lines(test, suffix) for suffix in corpus.targets])
        print(f"{name:16}{test:14}", end="")
        for tunings in tuned.values():
            outputs = (translate(table, system.lm, text, weights, search=Search()) for weights in tunings)
            scores = [metric.corpus_score([detokenise(line, language) for line in out], None).score for out in outputs]
            print(f"{mean(scores):10.2f}{stdev(scores):6.2f}", end="")
        print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=[*CORPORA])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("an SD needs 2 seeds or more")
    priors = {"default": as_vector(DEFAULT_WEIGHTS), "Hansards": hansards_weights()}
    for name, vector in priors.items():
        print(f"{name:10}", *(f"{weight:5.2f}" for weight in vector))
    print(f"{'':30}", *(f"{name:>10}{'SD':>6}" for name in priors), sep="")
    for name in options.corpora:
        compare(name, CORPORA[name], priors, options.seeds)


if __name__ == "__main__":
    main()
