"""Surveying a run, finding its logs and freeing its disk."""

import pytest

from bleucube.errors import InputError
from bleucube.flow.gc import collect
from bleucube.flow.graph import Graph
from bleucube.flow.inline import make
from bleucube.flow.journal import Failure, Journal
from bleucube.flow.logs import named_log, telling_logs
from bleucube.flow.store import Store
from bleucube.flow.survey import survey
from tests.flow.kinds import SCORE, SCRATCH, adding, scripted

MODEL = adding(1)
TABLE = adding(2, MODEL, kind=SCRATCH)
GOAL = adding(3, TABLE, kind=SCORE)


@pytest.fixture
def store(tmp_path):
    make([GOAL], Store(tmp_path))
    return Store(tmp_path)


def with_files(store):
    return [Store(store.run_folder).has_files(step.key) for step in (MODEL, TABLE, GOAL)]


@pytest.mark.parametrize(("keep", "left"), [("models", [True, False, True]), ("scores", [False, False, True])])
def test_gc_frees_what_was_asked_and_the_run_stays_done(store, keep, left):
    promised = collect(Graph([GOAL]), store, keep=keep, dry_run=True)
    assert with_files(store) == [True, True, True]

    assert collect(Graph([GOAL]), store, keep=keep) == promised
    assert with_files(store) == left
    assert not Graph([GOAL]).missing(Store(store.run_folder))


def test_gc_removes_nothing_when_told_to_keep_what_it_does_not_know(store):
    with pytest.raises(InputError, match="'models' or 'scores', not 'all'"):
        collect(Graph([MODEL]), store, keep="all")

    assert with_files(store) == [True, True, True]


def test_gc_keeps_what_an_unfinished_step_will_read(store):
    collect(Graph([GOAL, adding(4, TABLE)]), store, keep="scores")

    assert with_files(store) == [False, True, True]


def test_gc_removes_all_trace_of_steps_that_left_the_sweep(store):
    journal, failed = Journal(store.run_folder), adding(None)
    journal.note_failure(Failure(failed.key, "no number", failed.key))
    journal.failure_log(failed.key).parent.mkdir(parents=True)
    journal.failure_log(failed.key).write_text("no number")

    freed = collect(Graph([MODEL]), store)
    assert freed.folders == {"no longer in the sweep": 2, "leftovers": 1}
    assert store.published() == {MODEL.key}
    assert not journal.failures()
    assert not journal.failure_log(failed.key).exists()


def test_failures_that_differ_only_in_paths_and_numbers_are_one_group(store):
    steps = [adding(number) for number in (10, 11, 12)]
    causes = ["cannot open /a/1 at line 4", "cannot open /b/2 at line 1,005", "out of licences"]
    for step, cause in zip(steps, causes, strict=True):
        Journal(store.run_folder).note_failure(Failure(step.key, cause, step.key))
    graph = Graph([GOAL, adding(0, steps[0]), *steps, adding(13)])

    state = survey(graph, store)
    assert state.counts == {"done": 3, "failed": 3, "blocked": 1, "waiting": 1}
    assert [group.steps for group in state.failures] == [steps[:2], steps[2:]]
    assert [log.otherwise for log in telling_logs(graph, store)] == [causes[0], causes[2]]


def test_a_log_is_found_by_kind_label_or_key_and_an_unclear_name_lists_the_choices(store):
    steps = [scripted('echo "this is $NAME"', name=name) for name in ("small", "large")]
    make(steps, store)
    graph = Graph([GOAL, *steps])

    assert named_log("script large", graph, store).file.read_text() == "this is large\n"
    assert named_log(steps[0].key[:8], graph, store).file.read_text() == "this is small\n"
    with pytest.raises(InputError, match=f"(?s)2 steps match.*{steps[1].key[:10]} script large: done"):
        named_log("script", graph, store)
