"""How each cell's score moves when the test sentences are drawn again, the same draw for every cell."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bleucube.analysis.estimate import Floats
from bleucube.cube.labelled import Cube

Deviations = NDArray[np.float32]
"""[cell, resample]: the resampled score minus the real one."""

RESAMPLES = 1000
# A long test set is dealt into this many piles, and the piles are resampled. The variance is the same in expectation,
# and the cost no longer grows with the test set.
_PILES = 499
_CELLS_AT_ONCE = 32
# Past this, a large cube gets fewer resamples, to bound its memory.
_MOST_DEVIATIONS = 4_000_000


def bleu_of(totals: NDArray[Any]) -> Floats:
    """sacreBLEU's corpus BLEU, with its default exponential smoothing, from sums on the last axis."""
    length, reference, matches, ngrams = totals[..., 0], totals[..., 1], totals[..., 2:6], totals[..., 6:10]
    unmatched = matches == 0
    smoothed = np.where(unmatched, 0.5 ** np.cumsum(unmatched, axis=-1), matches) if unmatched.any() else matches
    precision = np.sqrt(np.sqrt((smoothed / np.maximum(ngrams, 1)).prod(axis=-1)))
    brevity = np.exp(np.minimum(1 - reference / np.maximum(length, 1), 0))
    return np.where((ngrams[..., 3] > 0) & ~unmatched[..., 0], 100 * precision * brevity, 0.0)


def chrf_of(totals: NDArray[Any]) -> Floats:
    """sacreBLEU's corpus chrF2, averaged over the orders that both sides have."""
    output, reference, matches = totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]
    orders = np.maximum(((output > 0) & (reference > 0)).sum(axis=-1), 1)
    precision = (matches / np.maximum(output, 1)).sum(axis=-1) / orders
    recall = (matches / np.maximum(reference, 1)).sum(axis=-1) / orders
    return np.asarray(500 * precision * recall / np.maximum(4 * precision + recall, 1e-30))


def _quotient(totals: NDArray[Any]) -> Floats:
    return np.asarray(totals[..., 0] / np.maximum(totals[..., 1], 1))


_Formula = Callable[[NDArray[Any]], Floats]
_FORMULAS: dict[str, tuple[str, _Formula]] = {
    "bleu": ("bleu_statistics", bleu_of),
    "bleu_unseen": ("bleu_statistics", bleu_of),
    "length_ratio": ("bleu_statistics", _quotient),
    "chrf": ("chrf_statistics", chrf_of),
}


@lru_cache(maxsize=16)
def _draws(piles: int, resamples: int) -> NDArray[np.float32]:
    """[resample, pile] counts. They depend on nothing else, so scores on one test set pair up across files too."""
    chosen = np.random.default_rng(piles).integers(piles, size=(resamples, piles))
    flat = (chosen + piles * np.arange(resamples)[:, None]).ravel()
    return np.bincount(flat, minlength=piles * resamples).reshape(resamples, piles).astype(np.float32)


def _piled(statistics: NDArray[Any], sentences: NDArray[np.intp]) -> NDArray[Any]:
    """[statistic, cell, sentence] to [statistic, cell, pile]."""
    piles: NDArray[Any] = statistics.take(sentences[:_PILES], axis=-1)
    for start in range(_PILES, len(sentences), _PILES):
        dealt = sentences[start : start + _PILES]
        piles[..., : len(dealt)] += statistics.take(dealt, axis=-1)
    return piles


def _resampled(piles: NDArray[Any], formula: _Formula, resamples: int) -> tuple[Floats, Deviations]:
    width, cells, count = piles.shape
    totals = (piles.reshape(-1, count) @ _draws(count, resamples).T).reshape(width, cells, resamples)
    scores = formula(piles.sum(axis=-1, dtype=np.float64).T)
    return scores, (formula(np.moveaxis(totals, 0, -1)) - scores[:, None]).astype(np.float32)


def _read(cube: Cube, variable: str, cells: NDArray[np.intp]) -> NDArray[Any]:
    """[statistic, cell, sentence]."""
    dims, data = cube.variables[variable]
    axes = [cube.cell_dims.index(dim) for dim in dims[: dims.index("sentence")]]
    read = np.stack([np.asarray(data[tuple(cell)]) for cell in cells[:, axes].tolist()])
    if read.ndim == 2:
        return np.stack([read, np.ones_like(read)], dtype=np.float64)
    # Sums of counts are exact in single precision up to 16 million, so equal outputs tie exactly.
    return np.moveaxis(read, -1, 0).astype(np.float32 if read.shape[-1] > 2 else np.float64, order="C")


def resample_test_sets(cube: Cube, metrics: Sequence[str]) -> dict[tuple[str, int], Deviations]:
    """Deviations by metric and position of the test set, with a row for each cell that has that score, in C order.

    Statistics count only where they give the cube's own scores back. That finds a test set's sentences after
    `Dataset.sel` has moved it, and leaves out a test set that some cells have no statistics for.
    """
    by_variable: dict[str, dict[str, _Formula]] = {}
    for metric in metrics:
        variable, formula = _FORMULAS.get(metric, (f"{metric}_statistics", _quotient))
        if variable in cube and "sentence_test_set" in cube:
            by_variable.setdefault(variable, {})[metric] = formula
    found: dict[tuple[str, int], Deviations] = {}
    for variable, formulas in by_variable.items():
        found |= _resample_variable(cube, variable, formulas)
    return found


def _resample_variable(cube: Cube, variable: str, formulas: dict[str, _Formula]) -> dict[tuple[str, int], Deviations]:
    scores = {metric: cube.scores(metric) for metric in formulas}
    cells = np.argwhere(np.isfinite(np.stack(list(scores.values()))).any(axis=(0, -1)))
    membership = cube.array("sentence_test_set", "sentence")
    groups = {int(group): np.flatnonzero(membership == group) for group in np.unique(membership)}
    if not len(cells) or not groups:
        return {}
    resamples = int(np.clip(_MOST_DEVIATIONS // (len(cells) * len(groups)), 200, RESAMPLES))
    unseen = cube.array("sentence_seen", "sentence") == 0 if "sentence_seen" in cube else membership >= 0

    # Where no sentence of a test set was seen in training, `bleu_unseen` is `bleu`, and is resampled once for both.
    tasks: dict[tuple[_Formula, int, int], tuple[NDArray[np.intp], list[tuple[Floats, Deviations]]]] = {}
    parts = {}
    for metric, formula in formulas.items():
        for group, sentences in groups.items():
            kept = sentences[unseen[sentences]] if metric == "bleu_unseen" else sentences
            if len(kept) > 1:
                _, parts[metric, group] = tasks.setdefault((formula, group, len(kept)), (kept, []))
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        statistics = _read(cube, variable, cells[start : start + _CELLS_AT_ONCE])
        for (formula, _, _), (kept, pieces) in tasks.items():
            pieces.append(_resampled(_piled(statistics, kept), formula, resamples))

    found = {}
    for (metric, group), pieces in parts.items():
        recomputed, deviations = (np.concatenate(column) for column in zip(*pieces, strict=True))
        for test, stored in enumerate(scores[metric][tuple(cells.T)].T):
            done = np.isfinite(stored)
            agrees = done.any() and np.allclose(recomputed[done], stored[done], rtol=1e-5, atol=1e-6)
            if agrees and (test == group or (metric, test) not in found):
                found[metric, test] = deviations[done]
    return found
