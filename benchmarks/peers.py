"""What the benchmarks of the built-in system's parts share: the text and the other programs."""

import lzma
import os
import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from bleucube.corpus.cleaned import clean
from bleucube.corpus.encoded import EncodedText
from bleucube.corpus.preparing import blocks_of, prepare
from bleucube.corpus.recipes import Recipe, SideName
from bleucube.corpus.tokenising import tokenise


def located(variable: str, *parts: str) -> Path:
    """A path under the folder that an environment variable names."""
    if variable not in os.environ or not (path := Path(os.environ[variable], *parts)).exists():
        sys.exit(f"Set {variable} to the folder that holds {Path(*parts)}.")
    return path.absolute()


def corpus_lines(corpus: str, split: str, language: str, limit: int | None = None) -> list[str]:
    path = located("BLEUCUBE_CORPORA", corpus, f"{split}.{language}.xz")
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as file:
        return [clean(line) for line in islice(file, limit)]


def tokenised(lines: Iterable[str], language: str, side: SideName | None = None) -> EncodedText:
    """As a sweep has it by default. Unless `side` says otherwise, the sweep is into English."""
    side = side or ("target" if language == "en" else "source")
    recipe = Recipe(side, language, "jieba" if language == "zh" else "moses", True, None)
    return prepare(blocks_of(lines), recipe, None, Path())


def read_tokens(path: Path) -> EncodedText:
    """The other programs start from a file of tokens, so the built-in system is timed from one too."""
    with path.open(encoding="utf-8", newline="\n") as file:
        return tokenise(blocks_of(line.removesuffix("\n") for line in file), "none", "", lowercase=False)
