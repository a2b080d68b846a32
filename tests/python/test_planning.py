"""Exact gradients, option models and the planner, as a researcher calls them."""

import gymnasium as gym
import numpy as np
import pytest

import erelong as el

REWARD = el.signal("reward")
# Central differences with a step of 1e-5, in double precision, err by about 1e-10.
CLOSE = {"abs": 1e-7}


def random_mdp(random):
    return el.FiniteMdp(
        random.dirichlet(np.ones(5), (5, 2)),
        action_signals={"reward": random.normal(size=(5, 2))},
        features=random.normal(size=(5, 3)),
    )


def differences(function, at):
    nudges = 1e-5 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([function(at + d) - function(at - d) for d in nudges], at.shape) / 2e-5


def test_the_gradient_gvf_is_the_gradient():
    random = np.random.default_rng(0)
    mdp, theta = random_mdp(random), random.normal(size=(3, 2))
    evaluator = el.PolicyEvaluator(mdp, REWARD, 0.9)
    expected = differences(
        lambda at: mdp.start @ evaluator.values(evaluator.softmax_policy(at)), theta
    )
    assert evaluator.gradient(theta)[1] == pytest.approx(expected, **CLOSE)

    policy, score = el.questions.linear_softmax(theta)
    q = el.Gvf("q", REWARD, 0.9, policy, action_values=True)
    gradient = el.questions.policy_gradient("g", el.value("q"), score, 0.9, policy)
    answer = el.solve(mdp, [q, gradient])["g"]
    assert mdp.start @ answer.v == pytest.approx(expected.ravel(), **CLOSE)


def test_a_two_level_policy_has_a_gradient_gvf_for_each_level():
    random = np.random.default_rng(1)
    mdp = el.with_latents(random_mdp(random), 3)
    manager, worker = random.normal(size=(3, 3)), random.normal(size=(3, 6))

    def answers(manager, worker):
        return el.solve(mdp, el.questions.two_level_gradients("j", REWARD, 0.9, manager, worker))

    found = answers(manager, worker)
    by_manager = differences(lambda at: answers(at, worker)["j"].v[0], manager)
    by_worker = differences(lambda at: answers(manager, at)["j"].v[0], worker)
    assert found["j_manager"].v[0] == pytest.approx(by_manager.ravel(), **CLOSE)
    assert found["j_worker"].v[0] == pytest.approx(by_worker.ravel(), **CLOSE)


def test_planning_with_options_finds_the_optimal_values():
    env = el.make("four-rooms")
    options = el.primitive_options(4) + el.hallway_options(env)
    plan = el.plan_with(el.exact_models(env.mdp, options, REWARD, 0.9))
    best = el.solve(env.mdp, el.questions.value("v", REWARD, 0.9, el.greedy())).v
    assert (len(options), plan.settled, plan.option_values.shape) == (12, True, (104, 12))
    assert plan.values == pytest.approx(best, abs=1e-6)


def test_learned_option_models_plan_for_a_goal_that_was_never_there():
    settings = {"slip": 0, "discount": 0.9, "features": "tabular"}
    env, task = el.make("rooms", goal="none", **settings), el.make("rooms", goal="1:1", **settings)
    options = el.primitive_options(4)
    horde = el.make_option_horde(options, env, el.Td(0.25))
    el.feed(horde, env, 5000 * 4)
    models = el.learned_models(horde, options, 0.9).with_goal(env.grid[1, 1])
    best = el.solve(task.mdp, el.questions.value("v", REWARD, 0.9, el.greedy())).v
    assert el.plan_with(models, anchors=np.arange(60)).values == pytest.approx(best, abs=0.01)


def test_the_planner_with_the_true_model_matches_the_exact_solver():
    env = el.make("rooms", slip=0)
    planner, states = el.Planner(env), np.flatnonzero(env.mdp.start)
    for discount in 0.5, 0.9:
        best = el.solve(env.mdp, el.questions.value("v", REWARD, discount, el.greedy())).q
        found = planner.plan(states, [1], discount=discount, depth=30, beam=0)
        assert found.values == pytest.approx(best[states], abs=1e-6)


def test_the_planner_takes_a_users_model_and_policy():
    def model(xs, actions):
        return xs + actions[:, None], np.c_[xs[:, 0] + actions, actions], np.zeros(len(xs))

    space = el.Space(2, shape=[1], low=[0], high=[9], signals={"reward": 1, "phi": 2})
    planner = el.Planner(space, model)
    idle = planner.plan([1], [1, -1], discount=0.5, depth=3, policy=lambda xs: [0] * len(xs))
    assert idle.psi.tolist() == [[1.75, 0], [3.5, 1]]
    assert idle.values.tolist() == [1.75, 2.5]
    assert planner.plan([1], [1, 0], discount=0.5, depth=3).values.tolist() == [2.75, 4.5]
    for call, message in [
        (lambda: planner.plan([1], [1]), "2 weights"),
        (lambda: planner.plan([1], [1, 0], depth=-1), "depth is -1"),
        (lambda: planner.plan([1], [1, 0], policy=lambda xs: [2] * len(xs)), r"in \[0, 1\]"),
        (lambda: el.Planner(space, lambda xs, a: (xs, xs, a)).plan([1], [1, 0]), "phi has"),
        (lambda: el.Planner(space), "model|dynamics"),
    ]:
        with pytest.raises(el.InputError, match=message):
            call()


def test_a_task_is_recovered_from_its_rewards():
    phi = np.random.default_rng(0).normal(size=(20, 3))
    assert el.fit_reward(phi, phi @ [1, -2, 3] + 4, intercept=True) == pytest.approx(
        [1, -2, 3, 4], abs=1e-4
    )
    with pytest.raises(el.InputError, match="20 rows"):
        el.fit_reward(phi, np.zeros(10))


def test_a_tail_adds_its_best_policy_after_the_last_step():
    axes = el.make("axes")
    x, task = axes.reset()[0], axes.space.test_tasks[0]
    stored = np.stack([np.full((4, 12), -3.0), np.full((4, 12), -2.0)])

    def plan(**more):
        return el.Planner(axes).plan(x, task, discount=0.5, depth=3, beam=0, **more).values

    closed = plan(tail=lambda xs: np.tile(stored, (len(xs), 1, 1, 1)))
    np.testing.assert_allclose(closed, plan() - 2 * 0.5**3, atol=1e-6)
    with pytest.raises(el.InputError, match="policies, 4, 12"):
        plan(tail=lambda xs: stored)


class Lane(gym.Env):
    """Episodes of five steps. Only the first has features, which say which action was taken."""

    observation_space = gym.spaces.Discrete(6)
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place += 1
        return self.place, 0.0, self.place == 5, False, {}


@pytest.mark.parametrize("unit", [1, 1e-5])
def test_labels_reach_every_step_of_an_episode_in_any_units(unit):
    env = el.make(Lane, phi=lambda x, action, _: unit * (x == 0) * np.eye(2)[action])
    run = el.train("counted-sf", env, 200)
    assert run.evaluate(20, task=[-1 / unit, 1 / unit], labels=100).mean == pytest.approx(1)


def test_costs_do_not_draw_a_counted_model_to_untried_actions():
    """Random play returns about -20, and one that seeks them -13."""
    run = el.train("counted-sf", "axes", 1500)
    assert np.mean([run.evaluate(10, task=task).mean for task in run.agent.space.test_tasks]) > -8
