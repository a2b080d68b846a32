"""The Horde against its peers, from Python. Each job checks that the predictions agree."""

import functools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax_horde
import numpy as np
import streams
import swifttd
from streams import DISCOUNTS, TRACE_DECAY

import erelong as el

ROUNDS = 5
ACTIONS = 4

# JAX returns before it has computed, so a timing must wait for the result.
finished: Callable[[Any], Any] = jax.block_until_ready


@dataclass
class Run:
    seconds_per_step: float
    predictions: Any
    slowest_over_median: float = 0


Contender = Callable[[], Run]


@dataclass
class Result:
    ours: Run
    peer: Run
    disagreement: float

    @property
    def ratio(self) -> float:
        return self.peer.seconds_per_step / self.ours.seconds_per_step


@contextmanager
def one_core() -> Iterator[None]:
    """Threads that start meanwhile, such as JAX's, stay on that core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def race(ours: Contender, peers: Sequence[Contender], tolerance: float = 1e-3) -> Result:
    """Take turns, and keep each side's median round. The fastest peer counts.

    Only a first, untimed round keeps its predictions. Holding them all would make every round wait
    for fresh pages of memory, which on a small job takes longer than the learning.
    """
    contenders = (ours, *peers)
    actual, *expected = (np.asarray(contender().predictions) for contender in contenders)
    disagreement = max(float(np.abs(actual - each).max() / np.abs(each).max()) for each in expected)
    if not disagreement <= tolerance:
        raise RuntimeError(f"the predictions differ by {disagreement:.1e} of the largest")
    rounds = [[replace(run(), predictions=None) for run in contenders] for _ in range(ROUNDS)]
    mine, *others = (
        sorted(runs, key=lambda run: run.seconds_per_step)[ROUNDS // 2]
        for runs in zip(*rounds, strict=True)
    )
    peer = min(others, key=lambda run: run.seconds_per_step)
    return Result(mine, peer, disagreement)


def time_replay(replay: Callable[[], Any]) -> Run:
    start = time.perf_counter()
    predictions = finished(replay())
    return Run((time.perf_counter() - start) / len(predictions), predictions)


def time_calls(call: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Run:
    """A clock reading and a list append are in each call's time, on both sides."""
    clock, predictions, times = time.perf_counter, [], [time.perf_counter()]
    for each in arguments:
        predictions.append(call(*each))
        times.append(clock())
    calls = np.diff(times)
    tail = np.percentile(calls, 99) / np.median(calls)
    return Run(float(calls.mean()), np.array(predictions), float(tail))


def features_of(steps: int, features: int, active: int | None, redrawn: float = 0.2) -> Any:
    if active is None:
        return streams.dense_features(steps, features)
    return streams.sparse_features(steps, features, active, redrawn)


def nexting(signals: int, discounts: Sequence[float]) -> list[el.Gvf]:
    return [
        el.Gvf(f"{signal}@{discount}", el.signal(signal), discount)
        for discount in discounts
        for signal in range(signals)
    ]


def scan_contender(start: Callable[[], Any], step: jax_horde.Step, inputs: Any) -> Contender:
    scan, inputs = jax_horde.scanned(step), jax.device_put(inputs)
    finished(scan(start(), inputs))
    return lambda: time_replay(
        functools.partial(lambda state: scan(state, inputs)[1], finished(start()))
    )


def call_contender(start: Callable[[], Any], step: jax_horde.Step, rows: Any) -> Contender:
    jitted = jax_horde.one_call(step)
    finished(jitted(start(), rows[0]))

    def run() -> Run:
        state = finished(start())

        def call(*transition: Any) -> Any:
            nonlocal state
            state, predictions = jitted(state, transition)
            return np.asarray(predictions)

        return time_calls(call, rows)

    return run


def td(
    gvfs: int,
    features: int,
    active: int | None,
    steps: int,
    *,
    ours_live: bool = False,
    peer_live: bool = False,
    redrawn: float = 0.2,
) -> Result:
    discounts = DISCOUNTS[-gvfs:]
    count, step_size = gvfs // len(discounts), 0.1 / (active or 1)
    xs, signals = features_of(steps, features, active, redrawn), streams.signals(steps, count)
    rows = list(zip(xs[:-1], signals, xs[1:], strict=True))

    def ours() -> Run:
        horde = el.Horde(nexting(count, discounts), features, el.Td(step_size, TRACE_DECAY))
        if ours_live:
            return time_calls(horde.learn, rows)
        return time_replay(lambda: horde.replay(xs, signals))

    layouts = [jax_horde.td(features, discounts, count, step_size, each) for each in (True, False)]
    if peer_live:
        return race(ours, [call_contender(*layout, rows) for layout in layouts])
    return race(ours, [scan_contender(*layout, (xs[:-1], signals, xs[1:])) for layout in layouts])


def off_policy(gvfs: int, features: int, active: int | None, steps: int, corrected: bool) -> Result:
    discount, step_size = 0.9, 0.02 / (active or 1)
    xs, signals = features_of(steps, features, active), streams.signals(steps, gvfs)
    policies, actions = streams.policies(gvfs, ACTIONS), streams.uniform_actions(steps, ACTIONS)
    behaviour = np.full(steps, 1 / ACTIONS, np.float32)
    questions = [el.Gvf(f"q{i}", el.signal(i), discount, policies[i]) for i in range(gvfs)]

    def ours() -> Run:
        rule = el.Tdrc(step_size, TRACE_DECAY) if corrected else el.Td(step_size, TRACE_DECAY)
        horde = el.Horde(questions, features, rule)
        return time_replay(lambda: horde.replay(xs, signals, actions=actions, behaviour=behaviour))

    peer = jax_horde.off_policy(features, policies, discount, step_size, corrected)
    return race(ours, [scan_contender(*peer, (xs[:-1], signals, xs[1:], actions))])


def swift(gvfs: int, features: int, active: int | None, steps: int) -> Result:
    """The package has one learner for each GVF. Each takes the whole stream in its turn, as lists,
    which suits it best. Its first call only takes in the first features."""
    discount, rule = 0.95, el.SwiftTd(step_size=0.01 / (active or 1))
    xs, signals = features_of(steps, features, active), streams.signals(steps, gvfs)
    rows, cumulants = xs.tolist(), [[0.0, *column] for column in signals.T.tolist()]
    kind = swifttd.SwiftTDNonSparse if active is None else swifttd.SwiftTDBinaryFeatures
    settings = (
        *(features, rule.trace_decay, rule.step_size, discount, rule.trace_cutoff, rule.max_rate),
        *(rule.step_size_decay, rule.meta_step_size, rule.min_step_size),
    )

    def peer() -> Run:
        learners = [kind(*settings) for _ in range(gvfs)]
        start = time.perf_counter()
        for learner, column in zip(learners, cumulants, strict=True):
            list(map(learner.step, rows, column))
        seconds = (time.perf_counter() - start) / steps
        return Run(seconds, [learner.predict(rows[-1]) for learner in learners])

    def ours() -> Run:
        horde = el.Horde(nexting(gvfs, [discount]), features, rule)
        run = time_replay(lambda: horde.replay(xs, signals))
        return Run(run.seconds_per_step, horde.predict(xs[-1]))

    return race(ours, [peer])


def threads(gvfs: int, features: int, active: int, steps: int) -> Result:
    count = gvfs // len(DISCOUNTS)
    xs, signals = features_of(steps, features, active), streams.signals(steps, count)

    def run(threads: int) -> Run:
        rule = el.Td(0.1 / active, TRACE_DECAY)
        horde = el.Horde(nexting(count, DISCOUNTS), features, rule, threads=threads)
        return time_replay(lambda: horde.replay(xs, signals))

    return race(lambda: run(2), [lambda: run(1)], tolerance=0)
