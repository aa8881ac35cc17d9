"""The corpora on which whole cells are measured, and their sweep files."""

import json
import lzma
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from peers import located

from bleucube.atomic import replacing


class Corpus(NamedTuple):
    folder: str
    # How many of the first lines of each split are used. The other splits are used whole.
    limits: Mapping[str, int]
    # These are file suffixes. Training takes the first target, and the others are further references.
    source: str = "fr"
    targets: tuple[str, ...] = ("en",)
    tests: tuple[str, ...] = ("test-in", "test-news", "test-medical")

    def splits(self) -> Iterator[tuple[str, list[str]]]:
        """Each split, with the names of its source and its targets."""
        for split in ("train", "dev", *self.tests):
            suffixes = [self.source, *(self.targets[:1] if split == "train" else self.targets)]
            yield split, [f"{split}.{suffix}" for suffix in suffixes]

    def write_texts(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for split, names in self.splits():
            for name in names:
                packed = located("BLEUCUBE_CORPORA", self.folder, f"{name}.xz")
                with lzma.open(packed) as lines, replacing(folder / name) as draft:
                    draft.write_bytes(b"".join(islice(lines, self.limits.get(split))))

    def write_sweep(self, folder: Path, system: str, options: Mapping[str, str], seeds: int = 1) -> Path:
        """The texts are in the folder above."""
        tables = {"data": {"source_lang": self.source[:2], "target_lang": self.targets[0][:2]}}
        for split, names in self.splits():
            source, *targets = (f"../{name}" for name in names)
            key = f"data.test.{split}" if split in self.tests else f"data.{split}"
            tables[key] = {"source": source, "target": targets if len(targets) > 1 else targets[0]}
        tables |= {f"systems.{system}": options, "learning_curve": {"sizes": [1.0], "samples": 1, "seeds": seeds}}
        lines = ['name = "cell"']
        for name, table in tables.items():
            lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in table.items())]
        (folder / "sweep.toml").write_text("\n".join([*lines, ""]))
        return folder / "sweep.toml"


# `builtin` was profiled on these.
PROFILED = {
    "tatoeba-25k": Corpus("tatoeba-fr-en", {"train": 25_000}),
    "tatoeba-100k": Corpus("tatoeba-fr-en", {"train": 100_000}),
    "europarl-50k": Corpus("europarl-fr-en", {"train": 50_000, "dev": 500}),
}
# And these show whether its gains are general.
OTHERS = {
    "tatoeba-en-fr": Corpus("tatoeba-fr-en", {"train": 25_000}, "en", ("fr",)),
    "tatoeba-zh-en": Corpus("tatoeba-zh-en", {}, "zh", tests=("test-in", "test-news")),
    "tatoeba-en-zh": Corpus("tatoeba-zh-en", {}, "en", ("zh",), ("test-in", "test-news")),
    "bible-fr-en": Corpus("bible-5en", {"dev": 500}, "fr", tuple(f"en.{number}" for number in range(5)), ("test",)),
    "bible-en-fr": Corpus("bible-5en", {"dev": 500}, "en.0", ("fr",), ("test",)),
}
CORPORA = PROFILED | OTHERS
TINY = Corpus("tatoeba-fr-en", {"train": 500, "dev": 30, "test-in": 10}, tests=("test-in",))
