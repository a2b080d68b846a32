"""Environments, agents, runs and studies from Python."""

import copy
import dataclasses
import os
import pickle
import signal
import threading

import numpy as np
import pytest

import erelong as el

AGENT = "default"


def state_of(agent):
    return agent.__getstate__()[0]


def test_a_run_learns_and_reports():
    training = el.train(AGENT, "four-rooms", 100_000)
    before, after = el.train(AGENT, "four-rooms", 0).evaluate(50), training.evaluate(50)
    assert after.lengths.mean() < before.lengths.mean() / 2
    assert after.mean == after.returns.mean()
    history = training.history
    assert history["step"][-1] == training.steps == 100_000
    assert set(training.agent.metrics) <= set(history)
    assert training.agent.probabilities(np.arange(104)).sum(1) == pytest.approx(1)
    assert "value" in training.agent.beliefs(3)


@pytest.mark.parametrize("way", ["pickle", "file", "folder"])
def test_a_run_that_stops_and_goes_on_equals_one_that_does_not(way, tmp_path):
    env = el.make("rooms", 2, slip=0.2)
    training = el.train(AGENT, env, 1000, seed=3, out=tmp_path)
    if way == "folder":
        training = el.train(AGENT, env, 3000, seed=3, out=tmp_path, resume=True)
    else:
        training.save(tmp_path / "file")
        loaded = el.Training.load(tmp_path / "file")
        training = loaded if way == "file" else pickle.loads(pickle.dumps(loaded))
        training.evaluate(2)
        training.train(2000)
    assert state_of(training.agent) == state_of(el.train(AGENT, env, 3000, seed=3).agent)


def test_a_folder_is_neither_overwritten_nor_resumed_differently(tmp_path):
    el.train(AGENT, "rooms", 10, out=tmp_path)
    with pytest.raises(el.InputError):
        el.train(AGENT, "rooms", 10, out=tmp_path)
    for env, changes in [
        ("rooms", {"seed": 1}),
        ("rooms", {"copies": 2}),
        ("rooms", {"step_size": 0.0123}),
        (el.make("rooms", slip=0.4), {}),
    ]:
        with pytest.raises(el.InputError, match=r"the run to resume had|made for"):
            el.train(AGENT, env, 20, out=tmp_path, resume=True, **changes)
    assert el.Training.load(tmp_path).steps == 10


def test_bad_names_and_settings_are_answered_with_good_ones():
    with pytest.raises(el.InputError, match='did you mean "slip"'):
        el.make("rooms", slep=0)
    with pytest.raises(el.InputError, match='did you mean "step_size"'):
        el.train(AGENT, "rooms", step_sise=1)
    with pytest.raises(el.InputError, match="steps is -1"):
        el.train(AGENT, "rooms", -1)
    with pytest.raises(el.InputError, match="copies is 0"):
        el.make("rooms", 0)
    assert el.catalog(deep=False)["environments"]["rooms"]["settings"]["discount"] > 0


def drive(agent, env, count, by_parts):
    for _ in range(count):
        steps = env.step(agent.act(env.observations))
        if by_parts:
            ends, cuts = steps.endings == el.Ending.terminates, steps.endings == el.Ending.truncated
            agent.learn(steps.signals, steps.xs_next, terminated=ends, truncated=cuts)
        else:
            agent.learn(steps)


@pytest.mark.parametrize("by_parts", [False, True])
def test_a_users_loop_learns_just_what_ours_does(by_parts):
    settings = {"slip": 0, "start": "1:1", "time_limit": 300}
    env = el.make("four-rooms", 2, **settings)
    agent = el.Agent(AGENT, env, seed=4)
    drive(agent, env, 2000, by_parts)
    agent, env = copy.deepcopy((agent, env))
    drive(agent, env, 2000, by_parts)
    ours = el.train(AGENT, env, 8000, seed=4).agent
    assert ours.beliefs(0)["value"] != el.Agent(AGENT, env).beliefs(0)["value"]
    assert state_of(agent) == state_of(ours)


def test_an_agent_checks_all_that_it_is_given():
    space = el.Space(2, shape=[2], low=[0, 0], high=[1, 1])
    agent, tabular = el.Agent(AGENT, space), el.Agent(AGENT, "rooms")
    with pytest.raises(el.InputError, match="call act first"):
        agent.learn(0, [0, 0])
    assert agent.act([0, 0]) in (0, 1)
    before = state_of(agent)
    for call, message in [
        (lambda: agent.act([0, 0, 0]), r"shape \(3,\)"),
        (lambda: agent.act(np.zeros((2, 2))), "2 rows"),
        (lambda: agent.act([0, np.nan]), "finite"),
        (lambda: agent.learn([1, 2], [0, 0]), "signals has shape"),
        (lambda: agent.learn(np.inf, [0, 0]), "finite"),
        (lambda: agent.learn(0, np.zeros((0, 2))), "0 rows"),
        (lambda: agent.learn(0, [0, 0], truncated=[True, False]), "2 rows"),
        (lambda: agent.learn(0), "x_next"),
        (lambda: agent.policy([1.0]), "successor features"),
        (lambda: agent.policy(copies=0), "copies is 0"),
        (lambda: agent.evaluate("rooms"), "was made for"),
        (lambda: tabular.act(60), r"\[0, 59\]"),
        (lambda: tabular.beliefs(-1), r"\[0, 59\]"),
        (lambda: tabular.probabilities(0.5), "integers"),
    ]:
        with pytest.raises(el.InputError, match=message):
            call()
    assert state_of(agent) == before


def test_an_agent_refuses_steps_that_are_not_its_own():
    env = el.make("rooms")
    agent = el.Agent(AGENT, env)
    steps = env.step(agent.act(env.observations))
    for name, value in [("actions", (steps.actions + 1) % 4), ("copies", [1]), ("endings", [])]:
        with pytest.raises(el.InputError):
            agent.learn(dataclasses.replace(steps, **{name: value}))
    agent.learn(steps)


def test_a_policy_follows_its_agent_and_never_changes_it():
    training = el.train(AGENT, "four-rooms", 0)
    policy, env = training.agent.policy(), el.make("four-rooms", start="1:1", time_limit=0)
    training.train(100_000)
    before = state_of(training.agent)
    ends = sum(env.step(policy.act(env.observations)).rewards[0] for _ in range(2000))
    assert ends > 20
    assert state_of(training.agent) == before
    del training
    assert policy.act(0) in range(4)


def reward_value(discount=0.9):
    return el.questions.value("v", el.signal("reward"), discount)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_horde_learns_the_true_value_of_a_behaviour(copies):
    env = el.make("rooms", copies, features="tabular")
    horde = el.make_horde(reward_value(), env, el.Lstd())
    el.feed(horde, env, 60_000)
    learned, truth = (
        horde.predict(np.arange(60)[:, None])[:, 0],
        el.solve(env.mdp, reward_value()).v,
    )
    assert horde.steps == 60_000
    # Sampling error: a state by the goal is left some tens of times, and most others a thousand.
    assert np.sqrt(np.mean((learned - truth) ** 2)) < 0.02
    assert truth.max() > 0.3


def test_a_horde_learns_from_an_agents_steps_and_does_not_disturb_it():
    horde = el.make_horde(reward_value(), "rooms")
    training = el.train(AGENT, "rooms", 3000, horde=horde)
    assert state_of(training.agent) == state_of(el.train(AGENT, "rooms", 3000).agent)
    again = pickle.loads(pickle.dumps(training))
    again.train(10)
    assert (horde.steps, again.horde.steps) == (3000, 3010)
    with pytest.raises(el.InputError, match="do not fit"):
        el.train(AGENT, "maze", 10, horde=horde)
    with pytest.raises(el.InputError, match="sum to 1"):
        el.feed(horde, "rooms", 10, behaviour=np.ones((60, 4)))


def test_a_finite_mdp_is_an_environment_and_pickles():
    mdp = el.FiniteMdp(
        np.array([[[0, 1, 0], [1, 0, 0]], [[0, 0.5, 0.5], [1, 0, 0]], [[0, 0, 1], [0, 0, 1]]]),
        action_signals={"reward": [[0, 0], [1, 0], [0, 0]]},
        state_signals={"height": [[1, 2], [3, 4], [5, 6]]},
        terminal=[2],
        behaviour=[[0.75, 0.25]] * 3,
        features=[[1, 0], [1, 1], [0, 0]],
        start=[1, 0, 0],
    )
    again = pickle.loads(pickle.dumps(mdp))
    gvf = el.Gvf("h", el.next(el.signal("height")) + el.signal("reward"), 0.9)
    assert again.signals == mdp.signals
    assert np.array_equal(
        el.td_fixed_point(again, gvf).weights, el.td_fixed_point(mdp, gvf).weights
    )
    training = pickle.loads(pickle.dumps(el.train(AGENT, el.make(mdp, discount=0.9), 5000)))
    assert training.agent.probabilities([0, 1])[:, 0].min() > 0.5


def test_a_built_in_environment_takes_a_feature_map():
    env = el.make("rooms", features=el.FeatureTable(np.ones((60, 2))))
    assert el.train(AGENT, env, 10).agent.space.features.size == 2
    with pytest.raises(el.InputError, match="do not fit"):
        el.make("rooms", features=el.OneHot(3))


@pytest.mark.parametrize("call", ["train", "evaluate", "feed"])
def test_other_threads_run_and_ctrl_c_stops_a_long_call(call):
    horde = el.make_horde(reward_value(), "rooms")
    training = el.train(AGENT, el.make("rooms", goal="none", time_limit=0), 0, horde=horde)
    calls = {
        "train": (lambda: training.train(1e15), lambda: training.agent.act(0)),
        "evaluate": (lambda: training.evaluate(10**9), lambda: training.train(0)),
        "feed": (lambda: el.feed(horde, "rooms", 1e15), lambda: horde.steps),
    }
    long_call, misuse = calls[call]
    started, refusals = threading.Event(), []

    def meddle():
        started.wait()
        while not refusals:
            try:
                misuse()
            except el.Error as error:
                refusals.append(str(error))
        os.kill(os.getpid(), signal.SIGINT)

    def keep_trying():
        started.set()
        while True:
            try:
                long_call()
            except el.Error:  # The other thread got there first.
                continue

    thread = threading.Thread(target=meddle)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        keep_trying()
    thread.join()
    assert "in use by another thread" in refusals[0]
    steps = training.steps
    training.train(5)
    assert training.steps == steps + 5


def test_a_study_gives_figures_claims_and_a_page(tmp_path):
    findings = el.reproduce("collision", quick=True, out=tmp_path / "new", threads=1)
    assert 0 < findings.figures["best_error"] < 1
    assert findings.claims[0].verdict in repr(findings)
    assert (tmp_path / "new/collision.html").exists()
