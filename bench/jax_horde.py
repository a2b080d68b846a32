"""The baselines: linear Hordes as jitted JAX, written to be as fast as we know how.

GVFs with one discount share a trace. Each step takes one product with the weights, not two: the
value of the next features after the update follows from their product with the trace. State is
donated, so the weights are updated in place.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from streams import TRACE_DECAY, Floats

State = tuple[Array, ...]
Step = Callable[[State, Any], tuple[State, Array]]


def is_sparse(x: Array) -> bool:
    return bool(jnp.issubdtype(x.dtype, jnp.integer))


def times(table: Array, x: Array) -> Array:
    """x times a table whose first axis is the features."""
    return table[x].sum(0) if is_sparse(x) else jnp.tensordot(x, table, 1)


def plus(table: Array, x: Array, amount: Array) -> Array:
    """The table plus the outer product of x and `amount`."""
    if is_sparse(x):
        return table.at[x].add(amount, unique_indices=True, indices_are_sorted=True)
    return table + x[:, None] * amount


def td(
    features: int, discounts: tuple[float, ...], signals: int, step_size: float, by_bank: bool
) -> tuple[Callable[[], State], Step]:
    """TD(lambda) for every signal at every discount. `by_bank` chooses one of two layouts."""
    gamma = jnp.asarray(discounts, jnp.float32)
    banks = len(discounts)
    shape = (banks, features, signals) if by_bank else (features, banks, signals)

    def start() -> State:
        return jnp.zeros(shape), jnp.zeros((features, banks)), jnp.zeros((banks, signals))

    def step(state: State, transition: Any) -> tuple[State, Array]:
        weights, traces, value = state
        x, cumulant, x_next = transition
        value_next = (
            jax.vmap(times, (0, None))(weights, x_next) if by_bank else times(weights, x_next)
        )
        change = step_size * (cumulant + gamma[:, None] * value_next - value)
        traces = plus(traces * gamma * TRACE_DECAY, x, jnp.ones(banks))
        if by_bank:
            weights += traces.T[:, :, None] * change[:, None, :]
        else:
            weights += traces[:, :, None] * change
        value_next += times(traces, x_next)[:, None] * change
        return (weights, traces, value_next), value.ravel()

    return start, step


def off_policy(
    features: int, policies: Floats, discount: float, step_size: float, corrected: bool
) -> tuple[Callable[[], State], Step]:
    """TD(lambda), or TDRC(lambda) when `corrected`, with a policy and so a trace for each GVF."""
    count, actions = policies.shape
    ratios = jnp.asarray(policies.T * actions)

    def start() -> State:
        return tuple(jnp.zeros((features, count)) for _ in range(3 if corrected else 2))

    def step(state: State, transition: Any) -> tuple[State, Array]:
        weights, traces = state[:2]
        x, cumulant, x_next, action = transition
        value = times(weights, x)
        change = step_size * (cumulant + discount * times(weights, x_next) - value)
        traces = plus(traces * (discount * TRACE_DECAY * ratios[action]), x, ratios[action])
        weights += traces * change
        if not corrected:
            return (weights, traces), value
        second = state[2]
        correction = -step_size * discount * (1 - TRACE_DECAY) * (second * traces).sum(0)
        estimate = times(second, x)
        second = plus((1 - step_size) * second + traces * change, x, -step_size * estimate)
        return (plus(weights, x_next, correction), traces, second), value

    return start, step


def one_call(step: Step) -> Step:
    jitted: Step = jax.jit(step, donate_argnums=0)
    return jitted


def scanned(step: Step) -> Step:
    return one_call(lambda state, inputs: jax.lax.scan(step, state, inputs))
