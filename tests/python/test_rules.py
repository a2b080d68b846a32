"""Each rule against its forward view or fixed point, with varying continuations and ratios."""

import numpy as np
import pytest

import erelong as el

STATES, ACTIONS, FEATURES = 6, 2, 3
TRACE_DECAY = 0.6


class Problem:
    def __init__(self, seed=0):
        random = np.random.default_rng(seed)
        self.transitions = random.dirichlet(np.ones(STATES), (STATES, ACTIONS))
        self.policy = random.dirichlet([2, 2], STATES)
        self.behaviour = random.dirichlet([12, 12], STATES)
        self.continuation = np.array([0.9, 0.0, 1.0, 0.7, 0.95, 0.8])
        self.features = np.vstack([np.eye(FEATURES), random.uniform(-0.3, 0.8, (3, FEATURES))])
        self.mdp = el.FiniteMdp(
            self.transitions,
            action_signals={"reward": random.uniform(-1, 1, (STATES, ACTIONS))},
            behaviour=self.behaviour,
            features=self.features,
        )

    def gvf(self, action_values, on_policy=False):
        policy = None if on_policy else el.lookup(self.policy, el.state())
        continuation = el.lookup(self.continuation, el.state())
        return el.Gvf("q", el.signal("reward"), continuation, policy, action_values)

    def horde(self, gvf, rule):
        features = el.FeatureTable(self.features)
        return el.Horde([gvf], features, rule, signals=self.mdp.signals, actions=ACTIONS)

    def mean_weights(self, gvf, rule):
        """Averaging the weights over a long run removes most of their noise."""
        horde, total = self.horde(gvf, rule), []
        for seed in range(40):
            horde.replay(**self.mdp.sample(10_000, seed=seed, time_limit=10_000))
            total.append(horde.weights("q"))
        return np.mean(total[10:], axis=0)


class Trajectory:
    """A short run, as the vectors and numbers that the papers' equations use."""

    def __init__(self, problem, action_values, steps=60):
        self.sample = problem.mdp.sample(steps, seed=1, time_limit=25)
        s, s_next = self.sample["xs"].ravel(), self.sample["xs_next"].ravel()
        a = self.sample["actions"]
        self.reward = self.sample["signals"][:, 0].astype(float)
        self.gamma = problem.continuation[s_next]
        self.goes_on = self.sample["endings"] == el.Ending.continues
        self.rho = problem.policy[s, a] / problem.behaviour[s, a]
        self.x, self.x_next = problem.features[s], problem.features[s_next]
        self.weight = self.rho
        if action_values:
            self.x = np.einsum("tf,ta->tfa", self.x, np.eye(ACTIONS)[a]).reshape(steps, -1)
            self.x_next = np.einsum("tf,ta->tfa", self.x_next, problem.policy[s_next])
            self.x_next = self.x_next.reshape(steps, -1)
            self.weight = np.ones(steps)


both_kinds = pytest.mark.parametrize("action_values", [False, True])


@both_kinds
def test_true_online_td_equals_the_online_lambda_return_algorithm(action_values):
    problem, alpha = Problem(), 0.2
    run = Trajectory(problem, action_values)
    history = [np.zeros(run.x.shape[1])]
    for horizon in range(1, len(run.x) + 1):
        targets = np.zeros(horizon)
        for t in reversed(range(horizon)):
            ahead = history[t] @ run.x_next[t]
            if t + 1 < horizon and run.goes_on[t]:
                ahead += TRACE_DECAY * run.rho[t + 1] * (targets[t + 1] - history[t] @ run.x[t + 1])
            targets[t] = run.reward[t] + run.gamma[t] * ahead
        weights = np.zeros_like(history[0])
        for t in range(horizon):
            error = run.weight[t] * (targets[t] - weights @ run.x[t])
            weights = weights + alpha * error * run.x[t]
        history.append(weights)

    horde = problem.horde(problem.gvf(action_values), el.TrueOnlineTd(alpha, TRACE_DECAY))
    horde.replay(**run.sample)
    np.testing.assert_allclose(horde.weights("q").ravel(), history[-1], atol=1e-5)


@both_kinds
@pytest.mark.parametrize("rule", [el.Td, el.Retrace])
def test_small_steps_add_up_to_the_forward_view(rule, action_values):
    """From zero weights the values stay at nothing, so each return is a plain weighted sum."""
    problem, alpha = Problem(), 1e-7
    run = Trajectory(problem, action_values)
    ratios = np.minimum(run.rho, 1) if rule is el.Retrace else run.rho
    expected = np.zeros(run.x.shape[1])
    for t in range(len(run.x)):
        credit = 1.0
        for k in range(t, len(run.x)):
            expected += credit * run.weight[k] * run.reward[k] * run.x[t]
            if not run.goes_on[k] or k + 1 == len(run.x):
                break
            credit *= run.gamma[k] * TRACE_DECAY * ratios[k + 1 if action_values else k]

    horde = problem.horde(problem.gvf(action_values), rule(alpha, TRACE_DECAY))
    horde.replay(**run.sample)
    np.testing.assert_allclose(horde.weights("q").ravel() / alpha, expected, atol=1e-3)


@both_kinds
def test_lstd_equals_the_direct_solution(action_values):
    problem, ridge = Problem(), 0.5
    run = Trajectory(problem, action_values)
    size = run.x.shape[1]
    matrix, vector, trace, carried = ridge * np.eye(size), np.zeros(size), np.zeros(size), 0
    for t in range(len(run.x)):
        trace = run.rho[t] * carried * TRACE_DECAY * trace + run.weight[t] * run.x[t]
        matrix += np.outer(trace, run.x[t] - run.gamma[t] * run.x_next[t])
        vector += trace * run.reward[t]
        carried = run.gamma[t] * run.goes_on[t]

    horde = problem.horde(problem.gvf(action_values), el.Lstd(TRACE_DECAY, ridge))
    horde.replay(**run.sample)
    expected = np.linalg.solve(matrix, vector)
    np.testing.assert_allclose(horde.weights("q").ravel(), expected, atol=1e-5)


# 300,000 steps estimate a weight to about 0.005. Another trace moves it by 0.08 or more.
SAMPLING_ERROR = 0.02


@both_kinds
@pytest.mark.parametrize("rule", [el.Td, el.TrueOnlineTd, el.Gtd, el.Tdrc])
def test_off_policy_rules_reach_the_td_fixed_point(rule, action_values):
    problem = Problem()
    gvf = problem.gvf(action_values)
    expected = el.td_fixed_point(problem.mdp, [gvf], trace_decay=TRACE_DECAY)["q"].weights
    actual = problem.mean_weights(gvf, rule(0.001, TRACE_DECAY))
    np.testing.assert_allclose(actual, expected, atol=SAMPLING_ERROR)


def test_retrace_reaches_its_own_fixed_point():
    problem = Problem()
    gvf = problem.gvf(action_values=True)
    expected = el.td_fixed_point(problem.mdp, [gvf], trace_decay=1, retrace=True)["q"].weights
    actual = problem.mean_weights(gvf, el.Retrace(0.001, 1))
    np.testing.assert_allclose(actual, expected, atol=SAMPLING_ERROR)


def test_emphatic_td_reaches_the_fixed_point_weighted_by_its_emphasis():
    problem = Problem()
    gvf = problem.gvf(action_values=False)
    visits = el.state_distribution(problem.mdp)
    followon = visits @ el.successor_representation(problem.mdp, gvf.continuation, gvf.policy)
    emphasis = 0.2 * visits + 0.8 * followon
    expected = el.td_fixed_point(problem.mdp, [gvf], trace_decay=0.2, state_weights=emphasis)
    actual = problem.mean_weights(gvf, el.EmphaticTd(0.0003, 0.2))
    np.testing.assert_allclose(actual, expected["q"].weights, atol=SAMPLING_ERROR)


def test_swift_td_with_no_adaptation_is_true_online_td():
    problem = Problem()
    gvf, sample = problem.gvf(False, on_policy=True), problem.mdp.sample(500, time_limit=40)
    swift = el.SwiftTd(0.1, TRACE_DECAY, meta_step_size=0, max_rate=10, trace_cutoff=0)
    expected = problem.horde(gvf, el.TrueOnlineTd(0.1, TRACE_DECAY)).replay(**sample)
    np.testing.assert_allclose(problem.horde(gvf, swift).replay(**sample), expected, atol=1e-5)


def test_swift_td_tunes_its_own_step_sizes_to_the_fixed_point():
    problem = Problem()
    gvf = problem.gvf(False, on_policy=True)
    expected = el.td_fixed_point(problem.mdp, [gvf], trace_decay=TRACE_DECAY)["q"].weights
    actual = problem.mean_weights(gvf, el.SwiftTd(1e-7, TRACE_DECAY))
    np.testing.assert_allclose(actual, expected, atol=2 * SAMPLING_ERROR)


def bairds_example(rule, steps, seed):
    """The largest value after each step. Every true value is zero."""
    transitions = np.zeros((7, 2, 7))
    transitions[:, 0, :6], transitions[:, 1, 6] = 1 / 6, 1
    features = np.hstack([2 * np.eye(7), np.ones((7, 1))])
    features[6, 6:] = 1, 2
    mdp = el.FiniteMdp(transitions, behaviour=np.tile([6 / 7, 1 / 7], (7, 1)))
    horde = el.Horde([el.Gvf("v", 0, 0.99, policy=[0, 1])], el.FeatureTable(features), rule)
    horde.set_weights("v", [1, 1, 1, 1, 1, 1, 10, 1])
    return horde, np.abs(horde.replay(**mdp.sample(steps, seed=seed)))


@pytest.mark.parametrize("seed", range(10))
def test_the_off_policy_default_is_stable_on_bairds_example(seed):
    horde, values = bairds_example(None, 100_000, seed)
    assert not horde.diverged
    assert values.max() < 100
    assert values[-1000:].max() < 3


def test_off_policy_td_diverges_on_bairds_example_and_is_named():
    with pytest.warns(RuntimeWarning, match='"v" is frozen'):
        horde, values = bairds_example(el.Td(0.01, 0), 100_000, 0)
    assert list(horde.diverged) == ["v"]
    assert np.isfinite(values).all()


def test_the_default_step_size_survives_a_rare_action():
    mdp = el.FiniteMdp(np.ones((1, 2, 1)), behaviour=[[0.99, 0.01]])
    horde = el.Horde([el.Gvf("v", el.action(), 0.5, policy=[0, 1])], 1)
    assert horde.replay(**mdp.sample(50_000))[-1, 0] == pytest.approx(2, abs=0.01)


def corridor():
    """Moves always succeed, so TD has no noise and reaches the exact answer."""
    transitions = np.zeros((STATES, 2, STATES))
    for state in range(STATES):
        transitions[state, 0, max(state - 1, 0)] = transitions[state, 1, min(state + 1, 5)] = 1
    return el.FiniteMdp(transitions, state_signals={"reward": [0.3, 0, 0, 0, 0, 1.0]})


def assert_learns_exactly(gvfs, rule=None):
    mdp = corridor()
    horde = el.Horde(gvfs, el.OneHot(STATES), rule, signals=mdp.signals, actions=2)
    horde.replay(**mdp.sample(100_000))
    exact = el.solve(mdp, gvfs)
    for gvf in gvfs:
        weights = horde.weights(gvf.name)
        has_actions = weights.size != exact[gvf.name].v.size
        expected = exact[gvf.name].q if has_actions else exact[gvf.name].v
        np.testing.assert_allclose(weights.ravel(), expected.ravel(), atol=1e-3, err_msg=gvf.name)


@pytest.mark.parametrize("rule", [None, el.Td(0.2, 0), el.Retrace()])
def test_greedy_gvfs_learn_the_optimal_values(rule):
    goals = [el.questions.goal_value(f"to {s}", el.state() == s, 0.9) for s in range(STATES)]
    best = el.Gvf("best", el.signal("reward"), 0.7, el.greedy())
    cautious = el.Gvf("cautious", el.signal("reward"), 0.7, 0.8 * el.greedy() + 0.1)
    features = el.Gvf("features", el.features(), 0.7, el.greedy(el.action_values("best")), True)
    assert_learns_exactly([*goals, best, cautious, features], rule)


def test_gvfs_that_read_each_other_in_a_cycle_learn_the_exact_answer():
    options = [
        el.questions.Option("left", [1, 0], 0.3),
        el.questions.Option("right", [0, 1], el.state() >= 4),
    ]
    assert_learns_exactly(el.questions.option_values(options, el.signal("reward"), 0.8))


def coin_flips(steps):
    return {"actions": np.arange(steps) % 2, "behaviour": np.full(steps, 0.5)}


@pytest.mark.parametrize("policy", [None, [0.5, 0.5]])
@pytest.mark.parametrize("scale", [1e-6, 0.2, 1e6])
def test_the_defaults_work_at_any_scale_and_through_empty_features(scale, policy):
    xs = np.full((12_001, 1), scale)
    xs[:2] = xs[1000:6000] = 0
    horde = el.Horde([el.Gvf("v", 1, 0.9, policy)], 1)
    assert horde.replay(xs, None, **coin_flips(12_000))[-1, 0] == pytest.approx(10, abs=0.1)


def test_one_wild_observation_does_not_spoil_the_default():
    xs = np.ones((4001, 1))
    xs[2000] = 1000
    answers = el.Horde([el.Gvf("v", 1, 0.9)], 1).replay(xs, None)
    # The step from the wild observation itself corrects a tenth of its error, like any other.
    np.testing.assert_allclose(answers[2001:], 10, rtol=0.11)
    assert answers[-1, 0] == pytest.approx(10, abs=0.01)


def test_a_rare_action_does_not_slow_a_policy_that_never_takes_it():
    actions, behaviour = np.zeros(2000, int), np.full(2000, 0.999)
    actions[10], behaviour[10] = 1, 1e-6
    horde = el.Horde([el.Gvf("v", 1, 0.9, [1, 0])], 1)
    answers = horde.replay(np.ones((2001, 1)), None, actions=actions, behaviour=behaviour)
    assert answers[-1, 0] == pytest.approx(10, abs=0.1)


def test_the_default_step_size_does_not_favour_common_actions():
    mdp = el.FiniteMdp(np.ones((1, 2, 1)), behaviour=[[0.99, 0.01]])
    horde = el.Horde([el.Gvf("v", el.action(), 0, policy=[0.5, 0.5])], 1)
    # 4,000 rare actions estimate this to about 0.01.
    assert horde.replay(**mdp.sample(400_000)).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.filterwarnings("ignore:GVF")
@pytest.mark.parametrize(
    "rule", [el.Td(0.1, 1), el.TrueOnlineTd(0.1, 1), el.Tdrc(0.1, 1), el.EmphaticTd(0.1), el.Gtd()]
)
def test_a_trace_that_explodes_leaves_finite_weights_and_a_way_back(rule):
    gvfs = [el.Gvf("v", 1, 0.9, [1, 0]), el.Gvf("zero", 0, 0.9, [1, 0])]
    horde, xs = el.Horde(gvfs, 1, rule), np.ones((5001, 1))
    answers = horde.replay(xs, None, actions=np.zeros(5000, int), behaviour=np.full(5000, 0.01))
    assert np.isfinite(answers).all()

    horde.learn(xs[0], None, xs[0], action=1, behaviour=0.5)
    horde.set_weights("v", [0])
    horde.thaw()
    answers = horde.replay(xs, None, actions=np.zeros(5000, int), behaviour=1)
    assert not horde.diverged
    assert np.abs(answers[:, 0]).max() < 30
