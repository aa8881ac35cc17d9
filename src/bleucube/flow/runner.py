"""Runs steps for a worker, each alone in a process group, and says how each one ended."""

import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from bleucube.atomic import replace_text
from bleucube.flow.execute import Attempt, Order
from bleucube.flow.forkserver import Request, classify
from bleucube.flow.journal import Journal
from bleucube.flow.presence import Silence
from bleucube.flow.processes import oom_kills, python_command, python_environment
from bleucube.flow.program import describe_status, killed_from_outside
from bleucube.flow.store import RECORD, Record, Store, may_yet_appear
from bleucube.flow.watchdog import Watchdog, Watched

_LEAVING = ("leaving", "Its worker is leaving.")
_MOST_IDLE = 4


class Ending(NamedTuple):
    """`how` is one of:

    done; failed, by itself; memory, time or disk, which ran out; killed, by a signal that nobody owns up to;
    interrupted, through no fault of the step; leaving, when the worker takes no more steps; input, where `cause` is the
    key of an input that is gone or damaged.
    """

    how: str
    cause: str = ""
    record: Record | None = None
    seconds: float = 0.0
    peak_bytes: int = 0


class _Idle(NamedTuple):
    """A process that has ended a light step, and waits for another of its action. It exits when the channel closes."""

    action: str
    pid: int
    channel: socket.socket


class _ForkServer:
    def __init__(self) -> None:
        self._idle: list[_Idle] = []
        self._lock = threading.Lock()
        self._control, theirs = socket.socketpair()
        watched, self._lifeline = os.pipe()
        self._stillness = Silence()
        with theirs:
            self.process = psutil.Popen(
                [*python_command("bleucube.flow.forkserver:main"), str(theirs.fileno()), str(watched)],
                stdin=subprocess.DEVNULL,
                pass_fds=(theirs.fileno(), watched),
                env=os.environ | python_environment(),
                start_new_session=True,
            )
        os.close(watched)

    def ask(self, request: Request) -> Iterator[dict[str, Any]]:
        with suppress(OSError), ExitStack() as closing:
            if idle := self._take_idle(request.order):
                channel = closing.enter_context(idle.channel)
                # Should it have been frozen meanwhile, it would never say so itself.
                yield {"pid": idle.pid}
            else:
                channel, theirs = socket.socketpair()
                closing.enter_context(channel)
                with theirs:
                    socket.send_fds(self._control, [b"."], [theirs.fileno()])
            channel.sendall(json.dumps(request).encode() + b"\n")
            with channel.makefile("rb") as lines:
                for news in (json.loads(line) for line in lines if line.endswith(b"\n")):
                    yield news
                    if news.get("stays"):
                        closing.pop_all()
                        self._keep_idle(_Idle(request.order.action, news["stays"], channel))
                        return

    def _take_idle(self, order: Order) -> _Idle | None:
        with self._lock:
            for idle in [idle for idle in self._idle if idle.action == order.action and not order.gpus]:
                self._idle.remove(idle)
                try:
                    idle.channel.recv(1, socket.MSG_DONTWAIT)
                except BlockingIOError:
                    return idle
                # Only its death would have given the channel something to say.
                idle.channel.close()
        return None

    def _keep_idle(self, idle: _Idle) -> None:
        with self._lock:
            self._idle.append(idle)
            if len(self._idle) > _MOST_IDLE:
                self._idle.pop(0).channel.close()

    def kill_if_frozen(self, patience: float) -> None:
        with suppress(psutil.Error):
            stopped = self.process.status() == psutil.STATUS_STOPPED
            if self._stillness.seconds("stopped" if stopped else time.monotonic()) > patience:
                self.process.kill()

    def close(self) -> None:
        with suppress(psutil.Error):
            self.process.kill()
        self.process.wait()
        self._control.close()
        for idle in list(self._idle):
            idle.channel.close()
        os.close(self._lifeline)


class Runner:
    """`run` is called from one thread for each step.

    There is a fork server for each module of warm-ups. So numba is loaded once for all of an engine's kinds, its
    compiling holds up no other step, and a light step is forked from a small process.
    """

    def __init__(
        self,
        store: Store,
        name: str,
        watchdog: Watchdog,
        gpus: list[str],
        node_scratch: Path | None,
        job_id: str | None,
    ) -> None:
        self._store, self._name, self._watchdog = store, name, watchdog
        self._free_gpus, self._node_scratch, self._job_id = gpus, node_scratch, job_id
        self._servers: dict[str | None, _ForkServer] = {}
        self._in_hand: list[Watched] = []
        self._refusal: tuple[str, str] | None = None
        self._aborted = threading.Event()
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        return bool(self._in_hand)

    def run(self, order: Order) -> Ending:
        with self._holding(order) as (step, gpus):
            if step.verdict:
                return Ending(*step.verdict)
            env = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(order.threads))
            if gpus:
                env["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
            scratch = str(self._node_scratch) if self._node_scratch else None
            request = Request(order, str(self._store.run_folder), self._name, scratch, self._job_id, env)
            attempt = request.attempt(self._store)
            try:
                return self._shortcut(order) or self._attempt(request, attempt, step)
            except OSError as error:
                return Ending(*classify(error))
            finally:
                attempt.remove()
                for key in (order.key, *order.inputs):
                    self._store.forget(key)

    def inspect(self) -> None:
        self._watchdog.inspect(list(self._in_hand))
        for server in list(self._servers.values()):
            server.kill_if_frozen(self._watchdog.patience)

    def drain(self) -> None:
        """Take no more steps."""
        with self._lock:
            self._refusal = _LEAVING

    def abort(self) -> None:
        """Take no more steps, and end those in hand."""
        self.drain()
        self._aborted.set()
        for step in list(self._in_hand):
            step.end(*_LEAVING)
        self.close()

    def close(self) -> None:
        with self._lock:
            while self._servers:
                self._servers.popitem()[1].close()

    @contextmanager
    def _holding(self, order: Order) -> Iterator[tuple[Watched, list[str]]]:
        with self._lock:
            step = Watched(order.memory_bytes, verdict=self._refusal)
            gpus, self._free_gpus = self._free_gpus[: order.gpus], self._free_gpus[order.gpus :]
            self._in_hand.append(step)
        try:
            yield step, gpus
        finally:
            with self._lock:
                self._free_gpus += gpus
                self._in_hand.remove(step)

    def _shortcut(self, order: Order) -> Ending | None:
        """The ending of a step that is done already, or that lacks an input."""
        if self._store.has_files(order.key):
            return Ending("done", record=self._store.record(order.key))
        for key, (host, finished) in order.inputs.items():
            while not self._store.has_files(key):
                self._store.forget(key)
                if not may_yet_appear(host, finished):
                    return Ending("input", key)
                if self._aborted.wait(1):
                    return Ending(*_LEAVING)
        return None

    def _attempt(self, request: Request, attempt: Attempt, step: Watched) -> Ending:
        attempt.create()
        oom_kills_before = oom_kills()
        news: dict[str, Any] = {}
        for item in self._ask(request):
            news |= item
            if "pid" in item:
                step.pid, step.started = item["pid"], time.monotonic()
        seconds = time.monotonic() - step.started if step.pid else 0.0
        step.pid = None
        if "record" in news:
            return Ending("done", record=self._with_peak(Record(*news["record"]), step.peak_bytes), seconds=seconds)

        # A scheduler signals a job's processes one by one, and the step's may have been the first.
        if self._aborted.wait(0.2):
            how, cause = _LEAVING
        elif step.verdict or "error" in news:
            how, cause = step.verdict or news["error"]
        elif "status" in news:
            how = "killed" if killed_from_outside(news["status"]) else "failed"
            cause = f"The step {describe_status(news['status'])}."
        else:
            how, cause = "killed", "The process that starts steps died."
        if how == "killed" and oom_kills() > oom_kills_before:
            how = "memory"
        if how not in ("interrupted", "leaving"):
            self._keep_log(request.order.key, attempt, cause)
        return Ending(how, cause, None, seconds, step.peak_bytes)

    def _ask(self, request: Request) -> Iterator[dict[str, Any]]:
        module = request.order.warm_up and request.order.warm_up.partition(":")[0]
        with self._lock:
            if self._aborted.is_set():
                return iter(())
            if module in self._servers and self._servers[module].process.poll() is not None:
                self._servers.pop(module).close()
            if module not in self._servers:
                self._servers[module] = _ForkServer()
            return self._servers[module].ask(request)

    def _with_peak(self, record: Record, peak_bytes: int) -> Record:
        """The step knows only its largest process. Several at once may have taken more."""
        if peak_bytes > 1.2 * record.peak_memory_bytes:
            record = record._replace(peak_memory_bytes=peak_bytes)
            with suppress(OSError):
                replace_text(self._store.folder(record.key) / RECORD, record.to_json())
        return record

    def _keep_log(self, key: str, attempt: Attempt, cause: str) -> None:
        kept = Journal(self._store.run_folder).failure_log(key)
        with suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            attempt.log.rename(kept)
            with kept.open("a", encoding="utf-8", errors="backslashreplace") as log:
                log.write(f"\n[on {socket.gethostname()}, worker {self._name}] {cause}\n")
