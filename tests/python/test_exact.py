import itertools

import numpy as np
import pytest
from scipy import sparse

import erelong as el

STATES, ACTIONS = 6, 3


class Tables:
    """A random MDP whose last state is terminal, and a random question about it."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.p = random.dirichlet(np.full(STATES, 0.5), (STATES, ACTIONS))
        self.reward = random.normal(size=self.p.shape)
        self.gamma = random.uniform(0.7, 1, self.p.shape)
        self.pi, self.behaviour = random.dirichlet(np.ones(ACTIONS), (2, STATES))
        self.phi = random.normal(size=(STATES, 3))
        self.live = np.arange(STATES) < STATES - 1
        self.moves = self.p * self.gamma * self.live * self.live[:, None, None]
        self.c = (self.p * self.reward).sum(axis=2) * self.live[:, None]

    def mdp(self, **keywords):
        return el.FiniteMdp(
            self.p,
            transition_signals={"reward": self.reward, "gamma": self.gamma},
            terminal=~self.live,
            behaviour=self.behaviour,
            **keywords,
        )

    def gvf(self, policy=None, action_values=False):
        policy = el.lookup(self.pi, el.state()) if policy is None else policy
        return el.Gvf("v", el.signal("reward"), el.signal("gamma"), policy, action_values)

    def chain(self, pi):
        return np.einsum("sa,sax->sx", pi, self.moves)

    def v(self, pi):
        return np.linalg.solve(np.eye(STATES) - self.chain(pi), (pi * self.c).sum(axis=1))


@pytest.fixture(params=range(5))
def tables(request):
    return Tables(request.param)


def assert_close(found, expected):
    """These systems are well conditioned, so rounding stays far below this."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


def test_values_match_numpy(tables):
    plain = el.Gvf("plain", el.signal(0), el.signal(1))
    found = el.solve(tables.mdp(), [tables.gvf(), plain])
    assert_close(found["v"].v, tables.v(tables.pi))
    assert_close(found["v"].q, tables.c + tables.moves @ tables.v(tables.pi))
    assert_close(found["plain"].v, tables.v(tables.behaviour))


def test_optimal_values_are_the_best_of_every_policy(tables):
    policies = itertools.product(np.eye(ACTIONS), repeat=STATES)
    found = el.solve(tables.mdp(), tables.gvf(el.greedy()))
    assert_close(found.v, np.max([tables.v(np.array(pi)) for pi in policies], axis=0))
    assert_close(found.v, tables.v(found.policy))


def test_epsilon_greedy_values_match_value_iteration(tables):
    q = tables.c
    for _ in range(1000):
        q = tables.c + tables.moves @ (0.8 * q.max(axis=1) + 0.2 * q.mean(axis=1))
    assert_close(el.solve(tables.mdp(), tables.gvf(0.8 * el.greedy() + 0.2 / ACTIONS)).q, q)


def test_the_successor_representation_is_an_inverse(tables):
    expected = np.linalg.inv(np.eye(STATES) - tables.chain(tables.behaviour)) * tables.live
    mdp, gamma = tables.mdp(), el.signal("gamma")
    assert_close(el.successor_representation(mdp, gamma), expected)
    assert_close(el.successor_representation(mdp, gamma, states=[3, 1]), expected[[3, 1]])


def fixed_point(phi, weights, chain, trace_chain, cumulants):
    traces = (phi.T * weights) @ np.linalg.inv(np.eye(len(phi)) - trace_chain)
    return np.linalg.pinv(traces @ (phi - chain @ phi), rcond=1e-10) @ traces @ cumulants


@pytest.mark.parametrize("decay", [0, 0.6, 1])
def test_td_fixed_points_of_state_values_match_numpy(tables, decay):
    phi = np.column_stack([tables.phi, tables.phi @ [1, -2, 0]])
    mdp = tables.mdp(features=phi)
    chain, cumulants = tables.chain(tables.pi), (tables.pi * tables.c).sum(axis=1)
    expected = fixed_point(phi, el.state_distribution(mdp), chain, decay * chain, cumulants)
    assert_close(el.td_fixed_point(mdp, tables.gvf(), trace_decay=decay).weights[:, 0], expected)


@pytest.mark.parametrize("retrace", [False, True])
def test_td_fixed_points_of_action_values_match_numpy(tables, retrace):
    def pair_chain(pi):
        return (tables.moves[..., None] * pi).reshape(STATES * ACTIONS, -1)

    weights = np.arange(1.0, STATES + 1) * tables.live
    expected = fixed_point(
        np.kron(tables.phi, np.eye(ACTIONS)),
        (weights[:, None] * tables.behaviour).ravel(),
        pair_chain(tables.pi),
        0.8 * pair_chain(np.minimum(tables.pi, tables.behaviour) if retrace else tables.pi),
        tables.c.ravel(),
    )
    found = el.td_fixed_point(
        tables.mdp(features=tables.phi),
        [tables.gvf(action_values=True)],
        trace_decay=0.8,
        state_weights=weights,
        retrace=retrace,
    )
    assert_close(found["v"].weights, expected.reshape(-1, ACTIONS))


@pytest.mark.parametrize(
    "form",
    [
        lambda table: sparse.csr_array(table.reshape(-1, STATES)),
        lambda table: sparse.coo_matrix(table.reshape(-1, STATES)),
        lambda table: [sparse.csc_array(table[:, action]) for action in range(ACTIONS)],
    ],
)
def test_sparse_matrices_give_the_same_answers(form):
    tables = Tables(0)
    signals = {"reward": form(tables.reward), "gamma": form(tables.gamma)}
    mdp = el.FiniteMdp(form(tables.p), transition_signals=signals, terminal={STATES - 1})
    assert_close(el.solve(mdp, tables.gvf()).v, tables.v(tables.pi))


def test_listed_transitions_carry_vector_signals():
    mdp = el.FiniteMdp.from_transitions(
        [0, 0],
        [0, 0],
        [1, 1],
        [0.25, 0.75],
        transition_signals={"prize": [[4, 0], [0, 4]]},
        action_signals={"cost": [[7], [0]]},
        state_signals={"height": [1, 2]},
        terminal=[1],
    )
    assert mdp.signals == {"prize": 2, "cost": 1, "height": 1, "height_next": 1}
    found = el.solve(mdp, el.Gvf("all", el.signal(0, 5), 1))
    assert_close(found.q, [[[1, 3, 7, 1, 2]], [[0, 0, 0, 0, 0]]])


def test_samples_agree_with_the_tables():
    tables = Tables(0)
    drawn = tables.mdp().sample(200, seed=1, time_limit=3)
    states, actions, states_next = drawn["xs"][:, 0], drawn["actions"], drawn["xs_next"][:, 0]
    rewards = tables.reward[states, actions, states_next]
    np.testing.assert_allclose(drawn["signals"][:, 0], rewards, rtol=1e-6)
    np.testing.assert_allclose(drawn["behaviour"], tables.behaviour[states, actions], rtol=1e-6)
    ended = drawn["endings"] == el.Ending.terminates
    np.testing.assert_array_equal(ended, states_next == STATES - 1)
    assert el.Ending.truncated in drawn["endings"]


def test_a_question_that_never_ends_is_refused_by_name():
    with pytest.raises(el.NoAnswerError, match=r"gvfs\.age .* state 0"):
        el.solve(el.FiniteMdp([[[1]]]), el.Gvf("age", 1, 1))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"transitions": np.eye(2)}, r"\(states, actions, states\)"),
        ({"transitions": sparse.eye_array(3, 2)}, r"states \* actions"),
        ({"action_signals": {"r": np.ones((1, 2))}}, r"action_signals.r has shape \(1, 2\)"),
        ({"state_signals": [1, 2]}, "must be a dict"),
        ({"terminal": [True]}, "needs 2 entries"),
        ({"start": [1]}, "start has 1"),
    ],
)
def test_bad_tables_are_refused(keywords, message):
    with pytest.raises(el.InputError, match=message):
        el.FiniteMdp(**{"transitions": np.full((2, 1, 2), 0.5), **keywords})


def test_a_horde_learns_the_exact_answers_from_samples():
    tables = Tables(0)
    mdp, gvfs = tables.mdp(), [tables.gvf()]
    horde = el.Horde(gvfs, STATES, el.Lstd(trace_decay=0), signals=mdp.signals, actions=ACTIONS)
    horde.replay(**mdp.sample(200_000, time_limit=20))
    # Five times the standard error over twenty seeds.
    np.testing.assert_allclose(horde.weights("v")[:, 0], el.solve(mdp, gvfs)["v"].v, atol=0.11)
