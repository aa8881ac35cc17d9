"""The two Moses baselines as their manual has them typed into a shell. cell.py holds the `moses` engine to these."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from clock import usage_of
from peers import tokenised

from bleucube.corpus.cleaned import clean_lines
from bleucube.corpus.sampling import derive_seed
from bleucube.engines.moses.escaping import escaped_lines
from bleucube.engines.plain_text import write_lines

TRAIN_MODEL = (
    "$S/training/train-model.perl -root-dir . -corpus clean -f fr -e en -external-bin-dir $T -cores 1"
    " -alignment grow-diag-final-and -reordering msd-bidirectional-fe -max-phrase-length 7 -lm 0:4:$PWD/lm.bin:8"
)


def tokenised_files(tests: Sequence[str]) -> list[str]:
    return [f"{split}.{side}" for split in ("train", "dev") for side in ("fr", "en")] + [f"{t}.fr" for t in tests]


def write_engines_tokens(folder: Path, tests: Sequence[str]) -> None:
    """Perl's tokeniser is paid for, but Moses reads these. A few other tokens can change MERT's iterations by half."""
    for name in tokenised_files(tests):
        write_lines(folder / name, escaped_lines(tokenised(clean_lines(folder.parent / name), name[-2:])))


def training(fastest: bool, tests: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name in tokenised_files(tests):
        tokenise = f"$S/tokenizer/tokenizer.perl -l {name[-2:]} < ../{name}"
        yield "tokenise", f"{tokenise} | $S/tokenizer/lowercase.perl > perl.{name}"
    yield "tokenise", "$S/training/clean-corpus-n.perl train fr en clean 1 80"
    yield "LM", "$B/lmplz -o 4 -S 200M -T . < train.en > lm.arpa; $B/build_binary lm.arpa lm.bin"
    if fastest:
        yield "align", r"paste clean.fr clean.en | sed 's/\t/ ||| /' > pairs; mkdir model"
        yield "align", "$T/fast_align -i pairs -d -o -v > forward; $T/fast_align -i pairs -d -o -v -r > reverse"
        yield "align", "$T/atools -i forward -j reverse -c grow-diag-final-and > model/aligned.grow-diag-final-and"
    else:
        yield "align", f"{TRAIN_MODEL} -mgiza -mgiza-cpus 1 -last-step 3"
    yield "phrases", f"{TRAIN_MODEL} -first-step 4"
    for name in ("dev", *tests):
        yield "filter", f"$S/training/filter-model-given-input.pl for-{name} model/moses.ini {name}.fr"


def tuning(fastest: bool, seed: int, tests: Sequence[str]) -> Iterator[tuple[str, str]]:
    if fastest:
        decoder, search = "$B/moses2", "-threads 1 -v 0 -search-algorithm 1 -cube-pruning-pop-limit 400"
        tuner = f"--batch-mira --batch-mira-args '-r {seed} ' --return-best-dev --maximum-iterations 10"
    else:
        decoder, search, tuner = "$B/moses", "-threads 1 -v 0", f"--mertmertargs '-r {seed} '"
    mert_moses = f"$S/training/mert-moses.pl $PWD/dev.fr $PWD/dev.en {decoder} $PWD/for-dev/moses.ini"
    options = f"--working-dir $PWD/tuning --mertdir $B --no-filter-phrase-table --decoder-flags '{search}'"
    yield "tune", f"{mert_moses} {options} {tuner}"
    for test in tests:
        weights = r"sed -n '/^\[weight\]/,$p' tuning/moses.ini"
        yield "decode", rf"(sed '/^\[weight\]/,$d' for-{test}/moses.ini; {weights}) > {test}.ini"
        yield "decode", f"{decoder} -f {test}.ini {search} < {test}.fr > {test}.out"
        yield "score", f"$S/tokenizer/detokenizer.perl -l en < {test}.out | sacrebleu ../{test}.en -lc -b -w 4 > {test}"


def run(
    folder: Path, fastest: bool, number: int, tests: Sequence[str]
) -> tuple[dict[str, float], float, dict[str, float]]:
    """CPU seconds by stage, peak MiB and BLEU. The texts are in the folder above; tuning 0 also trains."""
    home = os.environ["MOSES_HOME"]
    env = os.environ | {"S": f"{home}/scripts", "B": f"{home}/bin", "T": os.environ["MOSES_TOOLS"]}
    # For `python` and `sacrebleu`.
    env |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}", "OMP_NUM_THREADS": "1"}
    size = (folder.parent / "train.fr").read_bytes().count(b"\n")
    # The engine's seed for this tuning, where cleaning drops no pair.
    seed = derive_seed(1, "tune", size, size, 0, number)
    shutil.rmtree(folder / "tuning", ignore_errors=True)
    write_engines_tokens(folder, tests)
    stages: Counter[str] = Counter()
    peak_mib = 0.0
    for stage, line in [*([] if number else training(fastest, tests)), *tuning(fastest, seed, tests)]:
        usage = usage_of("bash", "-eo", "pipefail", "-c", line, cwd=folder, env=env)
        stages[stage] += usage.cpu_seconds
        peak_mib = max(peak_mib, usage.peak_mib)
    return stages, peak_mib, {test: float((folder / test).read_text()) for test in tests}
