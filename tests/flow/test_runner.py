"""Steps in real processes, as a worker runs them."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from bleucube.flow.execute import Attempt, Order
from bleucube.flow.journal import Journal
from bleucube.flow.runner import Runner
from bleucube.flow.step import Kind, Needs, Step
from bleucube.flow.store import LOG, Store, remove
from bleucube.flow.watchdog import Watchdog
from tests.cluster.sandbox import until
from tests.cluster.trial import has_ended
from tests.flow.kinds import PRIMED, RESUMABLE, WARMED, adding, scripted


class Bench:
    def __init__(self, folder):
        self.store = Store(folder)
        self.runner = Runner(self.store, "bench", Watchdog(1 << 30, True, 1.0), ["4", "7"], None, None)

    def run(self, step):
        return self.runner.run(Order.of(step, self.store, 1, 1 << 28))

    def pid_of(self, number):
        return self.run(Step(WARMED, {"number": number})).record.summary["pid"]


@pytest.fixture
def bench(tmp_path):
    bench, closed = Bench(tmp_path), threading.Event()

    def watch():
        while not closed.wait(0.2):
            bench.runner.inspect()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(watch)
        yield bench
        closed.set()
    bench.runner.close()


def test_a_step_is_published_with_its_log_and_is_not_run_twice(bench):
    step = scripted('echo said; echo made > "$OUT/file"')

    first, second = bench.run(step), bench.run(step)
    assert (first.how, second.how, first.record.files) == ("done", "done", {"file": 5})
    assert (bench.store.folder(step.key) / LOG).read_text() == "said\n"
    assert Journal(bench.store.run_folder).executions() == 1
    assert not list(bench.store.work.iterdir())


@pytest.mark.parametrize(
    ("code", "how", "words"),
    [
        ("echo bad model >&2; exit 4", "failed", "status 4:\nbad model"),
        ("kill -SEGV $STEP_PID; sleep 60", "failed", "signal 11"),
        ("kill -TERM $$", "killed", "signal 15"),
        ("echo std::bad_alloc >&2; exit 1", "memory", "bad_alloc"),
        ('cp "$OUT/part" /dev/full', "disk", "No space left"),
        ("kill -STOP $$", "interrupted", "frozen"),
    ],
)
def test_each_way_of_ending_badly_is_told_apart_and_publishes_nothing(bench, code, how, words):
    ending = bench.run(scripted(f'echo half > "$OUT/part"; {code}'))

    assert ending.how == how
    assert words in ending.cause
    assert not bench.store.published()


def test_an_action_that_cannot_be_imported_fails_only_its_own_step(bench):
    ending = bench.run(Step(Kind("lost", 1, "no_such_module:action"), {}))

    assert (ending.how, ending.cause) == ("failed", "ModuleNotFoundError: No module named 'no_such_module'")
    assert bench.run(adding(1)).how == "done"


def test_a_missing_input_is_named_and_the_step_is_not_started(bench):
    source = adding(1)
    bench.run(source)
    remove(bench.store.folder(source.key))

    assert bench.run(adding(2, source))[:2] == ("input", source.key)


def test_what_a_step_leaves_running_is_killed(bench):
    step = scripted('sleep 600 > /dev/null 2>&1 & echo $! > "$OUT/pid"')
    assert bench.run(step).how == "done"

    pid = int((bench.store.folder(step.key) / "pid").read_text())
    until(lambda: not psutil.pid_exists(pid) or has_ended(psutil.Process(pid)), "the daemon to end", 30)


def test_a_step_that_is_taken_away_while_its_code_loads_is_not_started(bench):
    step = Step(WARMED, {"number": 1})
    attempt = Attempt.of(bench.store, step.key, "bench")
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(bench.run, step)
        until(attempt.log.exists, pause=0.01)
        bench.store.discard(attempt.folder)
        assert running.result()[:2] == ("killed", "The step was given to another worker.")
    assert Journal(bench.store.run_folder).executions() == 0


@pytest.mark.parametrize(("before", "status"), [("pass", 0), ("os.close(held)", -signal.SIGKILL)])
def test_a_process_dies_if_its_supervisor_had_gone_before_it_began_to_watch(before, status):
    code = (
        "import os; from bleucube.flow.processes import die_with; "
        f"watched, held = os.pipe(); {before}; die_with(watched, os.getpid()); die_with(watched, 0)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == status


def test_a_checkpoint_survives_a_retry_and_goes_with_success(bench):
    step = scripted('[ -d "$CHECKPOINT" ] || { mkdir "$CHECKPOINT"; kill -TERM $$; }', kind=RESUMABLE)

    assert [bench.run(step).how, bench.run(step).how] == ["killed", "done"]
    assert not bench.store.checkpoint(step.key).exists()


def test_a_warm_up_is_not_charged_to_the_step(bench):
    record = bench.run(Step(WARMED, {"number": 1})).record

    assert record.summary["warmed_in"] not in (None, record.summary["pid"])
    assert record.cpu_seconds < 0.5


def test_warm_ups_of_one_module_run_in_one_process(bench):
    warmed, primed = (bench.run(step).record.summary for step in (Step(WARMED, {"number": 1}), Step(PRIMED, {})))

    assert primed["primed_in"] == warmed["warmed_in"] != os.getpid()


def test_light_steps_share_a_process_which_is_replaced_if_it_dies_or_freezes(bench):
    first = bench.pid_of(1)
    assert bench.pid_of(2) == first

    os.kill(first, signal.SIGKILL)
    until(lambda: not psutil.pid_exists(first), "the process to end")
    bench.run(adding(0))
    second = bench.pid_of(3)
    assert second != first

    os.kill(second, signal.SIGSTOP)
    assert bench.run(Step(WARMED, {"number": 4})).how == "interrupted"
    assert bench.pid_of(4) != second


def test_a_heavy_step_takes_its_process_with_it(bench):
    code = 'echo $STEP_PID > "$OUT/pid"; "$PYTHON" -c "import time\nwhile time.process_time() < 0.1: pass"'
    steps = [scripted(code, name=name) for name in "ab"]
    assert [bench.run(step).how for step in steps] == ["done", "done"]

    assert len({(bench.store.folder(step.key) / "pid").read_text() for step in steps}) == 2


def test_only_a_step_that_asks_for_gpus_is_given_its_own(bench, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    seen = []
    for number, gpus in enumerate([0, 2, 0]):
        step = scripted('printf %s "$CUDA_VISIBLE_DEVICES" > "$OUT/seen"', name=number, needs=Needs(gpus=gpus))
        bench.run(step)
        seen.append((bench.store.folder(step.key) / "seen").read_text())

    assert seen == ["", "4,7", ""]


def test_an_aborted_runner_ends_its_steps_and_takes_no_more(bench, tmp_path):
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(bench.run, scripted(f'touch "{tmp_path}/began"; sleep 600'))
        until((tmp_path / "began").exists)
        bench.runner.abort()
        assert running.result().how == "leaving"
    assert bench.run(adding(1)).how == "leaving"
