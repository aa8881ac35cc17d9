"""Free a run's disk. No score of the sweep is lost: its steps' records stay, and files are made again when needed."""

from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

from bleucube.errors import InputError
from bleucube.flow.graph import Graph
from bleucube.flow.journal import Journal
from bleucube.flow.presence import Presence, living_driver
from bleucube.flow.store import Store, files_in, names_in, remove
from bleucube.flow.survey import running_steps

Keep = Literal["models", "scores"]
Reason = Literal["scratch", "models", "no longer in the sweep", "leftovers"]
# By what a step's files hold.
_FREED: dict[Keep, dict[str, Reason]] = {
    "models": {"scratch": "scratch"},
    "scores": {"scratch": "scratch", "model": "models"},
}


class Freed(NamedTuple):
    folders: Counter[Reason]
    sizes: Counter[Reason]  # bytes

    @property
    def total_bytes(self) -> int:
        return sum(self.sizes.values())


def collect(graph: Graph, store: Store, *, keep: Keep = "models", dry_run: bool = False) -> Freed:
    """Files that an unfinished step will read always stay. The caller may hold the lease, to keep drivers out."""
    if keep not in _FREED:
        raise InputError(f"gc can keep {' or '.join(map(repr, _FREED))}, not {keep!r}.")
    _refuse_while_in_use(store)
    published = store.published()
    missing = graph.missing(store, published=published)
    needed = {source.key for step in missing for source in step.inputs}
    freed = Freed(Counter(), Counter())

    for key in published - graph.by_key.keys():
        freed.folders["no longer in the sweep"] += 1
        freed.sizes["no longer in the sweep"] += _size(store.folder(key))
        if not dry_run:
            store.discard(store.folder(key))

    for step in graph:
        reason, key = _FREED[keep].get(step.kind.holds), step.key
        if reason is None or key not in published or key in needed:
            continue
        # Freeing a damaged goal would pass it off as done.
        if (record := store.record(key)) is None or not record.files or not store.has_files(key):
            continue
        freed.folders[reason] += 1
        freed.sizes[reason] += record.disk_bytes
        if not dry_run:
            store.free(key)

    unfinished = {step.key for step in missing}
    checkpoints = [store.checkpoint(key) for key in names_in(store.checkpoint("")) if key not in unfinished]
    journal = Journal(store.run_folder)
    forgotten = journal.failures().keys() - graph.by_key.keys()
    stale_logs = [log for key in forgotten if (log := journal.failure_log(key)).exists()]
    for path in [*checkpoints, *stale_logs, *(store.work / name for name in names_in(store.work))]:
        freed.folders["leftovers"] += 1
        freed.sizes["leftovers"] += _size(path)
        if not dry_run:
            remove(path)
    if forgotten and not dry_run:
        journal.forget_failures(forgotten)
    return freed


def _refuse_while_in_use(store: Store) -> None:
    folder = store.run_folder
    driver = living_driver(folder)
    if driver and driver[:3] != Presence.own(folder, 0)[:3]:
        raise InputError(f"A driver is at work on {folder} ({driver}). Wait for it, or stop it with bleucube cancel.")
    if running_steps(store):
        raise InputError(f"Steps are still running in {folder}. Wait for them, or stop them with bleucube cancel.")


def _size(path: Path) -> int:
    return sum(status.st_size for _, status in files_in(path)) if path.is_dir() else path.lstat().st_size
