"""Carries the jobs of sweeps and studies to other processes. Jobs and replies are bytes.

Each class's `run` yields a job's number and its reply, which is empty if the job killed its worker.
"""

import contextlib
import importlib
import itertools
import multiprocessing
import multiprocessing.connection
import os
import queue
import signal
import sys
import uuid
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from erelong import _core
from erelong._catalog import is_installed
from erelong.errors import Error, InputError

Replies = Iterator[tuple[int, bytes]]

_CONNECT_SECONDS = 5
_QUIET_SECONDS = 2
_LOST = "the scheduler was lost, or the work was cancelled there"


class Processes:
    """Gives each job a fork of this process, which knows the environments registered in it."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._parent = os.getpid()
        self._running: dict[Any, tuple[int, multiprocessing.process.BaseProcess]] = {}

    def run(self, shared: bytes, jobs: list[bytes], _needs_gpu: bool) -> Replies:
        fork = multiprocessing.get_context("fork")
        waiting = enumerate(jobs)
        while True:
            for number, job in itertools.islice(waiting, self.slots - len(self._running)):
                receiver, sender = fork.Pipe(duplex=False)
                process = fork.Process(target=self._serve, args=(receiver, sender, shared, job))
                process.start()
                sender.close()
                self._running[receiver] = number, process
            if not self._running:
                return
            for ready in multiprocessing.connection.wait(self._running):
                yield self._collect(ready)

    def _serve(self, receiver: Connection, sender: Connection, shared: bytes, job: bytes) -> None:
        # With no reader but the parent, a fork that outlives it ends when it replies.
        for inherited in [receiver, *self._running]:
            inherited.close()
        # Ctrl-C ends the parent, which ends this.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        reply = _core._perform(shared, job, lambda: os.getppid() == self._parent)
        with contextlib.suppress(BrokenPipeError):
            sender.send_bytes(reply)

    def _collect(self, receiver: Any) -> tuple[int, bytes]:
        with receiver:
            try:
                reply = receiver.recv_bytes()
            except (EOFError, OSError):
                reply = b""
        number, process = self._running.pop(receiver)
        process.join()
        return number, reply

    def close(self) -> None:
        for receiver, (_, process) in self._running.items():
            process.kill()
            process.join()
            receiver.close()


def _remote_functions() -> tuple[Callable[[], str], Callable[..., bytes | str]]:
    """Nested functions are sent whole, so neither needs erelong to be unpickled."""

    def build() -> str:
        from importlib import import_module, resources

        try:
            version = import_module("erelong").__version__
        except ImportError:
            return "no erelong"
        headers = resources.files("erelong") / "headers.sha256"
        return f"erelong {version} ({headers.read_text()[:8] if headers.is_file() else 'other'})"

    def perform(job: bytes, shared: bytes, wanted: str) -> bytes | str:
        """A worker may join at any time. One with another build only says which."""
        if (found := build()) != wanted:
            return found
        from distributed import get_worker

        from erelong._core import _perform

        worker = get_worker()
        task = worker.state.tasks[worker.get_current_task()]
        return _perform(shared, job, lambda: task.state != "cancelled")

    return build, perform


class Cluster:
    """A Dask client, or one of our own for an address."""

    def __init__(self, scheduler: Any) -> None:
        if not is_installed("distributed"):
            raise InputError('Dask is not installed; run: pip install "erelong[cluster]"')
        self._dask = importlib.import_module("distributed")
        self._is_ours = not isinstance(scheduler, self._dask.Client)
        self._client = self._connect(scheduler) if self._is_ours else scheduler
        self._futures: dict[Any, int] = {}
        build, self._perform = _remote_functions()
        self._build = build()
        try:
            for address, found in self._client.run(build, on_error="ignore").items():
                self._check_build(f"the worker {address}", found)
        except BaseException:
            self.close()
            raise
        self.slots = sum(self._client.nthreads().values())
        self._is_waiting = False

    def _connect(self, scheduler: Any) -> Any:
        # With no address, Dask would start a cluster of its own.
        address = getattr(scheduler, "scheduler_address", scheduler)
        if not isinstance(address, str) or not address:
            raise InputError(f"scheduler is {scheduler!r}; it must be a Dask client or an address")
        try:
            return self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {address}, which should look like "
                f"tcp://HOST:8786: {error.__cause__ or error}"
            ) from None

    def _check_build(self, worker: str, found: str) -> None:
        if found != self._build:
            raise InputError(
                f"{worker} has {found}, and this is {self._build}; install the same on every worker"
            )

    def run(self, shared: bytes, jobs: list[bytes], needs_gpu: bool) -> Replies:
        resources = {"GPU": 1} if needs_gpu else None
        # A task, unlike scattered data, is made again when its worker dies.
        common = self._client.submit(bytes, shared, pure=False) if shared else shared

        def send(numbers: list[int]) -> Replies:
            name = f"erelong-{uuid.uuid4().hex}"
            futures = self._client.map(
                self._perform,
                [jobs[number] for number in numbers],
                key=[(name, number) for number in numbers],
                resources=resources,
                shared=common,
                wanted=self._build,
            )
            self._futures = dict(zip(futures, numbers, strict=True))
            return self._collect(needs_gpu)

        # Dask blames a worker's death on all the tasks that it held, so suspects are tried alone.
        suspects = []
        for number, reply in send(list(range(len(jobs)))):
            if reply:
                yield number, reply
            else:
                suspects.append(number)
        for number in sorted(suspects):
            yield from send([number])

    def _collect(self, needs_gpu: bool) -> Replies:
        # as_completed would wait for ever on a result that is lost while it is fetched.
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in self._futures:
            future.add_done_callback(ended.put)
        while self._futures:
            try:
                batch = [ended.get(timeout=_QUIET_SECONDS)]
            except queue.Empty:
                self._check_workers(needs_gpu)
                continue
            batch += [ended.get() for _ in range(ended.qsize())]
            for future, reply in zip(batch, self._fetch(batch), strict=True):
                if isinstance(reply, str):
                    self._check_build("a worker", reply)
                yield self._futures.pop(future), reply
                future.release()

    def _fetch(self, futures: list[Any]) -> list[Any]:
        try:
            return list(self._client.gather(futures))
        except self._dask.KilledWorker:
            return [self._fetch([each])[0] for each in futures] if len(futures) > 1 else [b""]
        except Exception as error:
            if any(future.status == "error" for future in futures):
                raise Error(f"on a worker: {error!r}") from error
            raise Error(_LOST) from error

    def _check_workers(self, needs_gpu: bool) -> None:
        try:
            workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        except Exception as error:
            raise Error(_LOST) from error
        if needs_gpu and workers and all(each["resources"].get("GPU", 0) < 1 for each in workers):
            raise InputError('the runs need a GPU; start a worker with --resources "GPU=1"')
        if not workers and not self._is_waiting:
            print("erelong: the scheduler has no workers; waiting for one", file=sys.stderr)
        self._is_waiting = not workers

    def close(self) -> None:
        if self._is_ours:
            self._client.close()
        elif self._futures and self._client.status == "running":
            self._client.cancel(list(self._futures))
