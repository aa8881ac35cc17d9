"""`gc`: free a run's disk. No score of the sweep is lost."""

from contextlib import nullcontext

from bleucube.cluster.lease import hold_lease
from bleucube.flow.gc import Freed, Keep, collect
from bleucube.flow.store import Store, names_in
from bleucube.runs.collector import collector_paused
from bleucube.runs.experiment import Experiment
from bleucube.runs.folder import AnyPath, RunFolder


@collector_paused()
def gc(run: AnyPath, *, keep: Keep = "models", dry_run: bool = False) -> Freed:
    """`"models"` keeps what a new test set needs; `"scores"` keeps only the scores and the translations."""
    folder = RunFolder(run)
    folder.definition()
    with nullcontext() if dry_run else hold_lease(folder.path):
        definition = folder.definition()
        freed = collect(Experiment(definition).graph, Store(folder.path), keep=keep, dry_run=dry_run)
        for name in set(names_in(folder.data)) - {file.digest for file in definition.corpus.files()}:
            freed.folders["no longer in the sweep"] += 1
            freed.sizes["no longer in the sweep"] += (folder.data / name).stat().st_size
            if not dry_run:
                (folder.data / name).unlink()
    return freed
