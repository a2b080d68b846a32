"""The Gymnasium adapter, and our environments as Gymnasium's."""

import gc
import json
import os
import pickle
import subprocess
import sys
import warnings
import weakref

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import erelong as el

# MO-Gymnasium declares some bounds in double precision, and Gymnasium remarks on it.
pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered")


class Counter(gym.Env):
    """Observes (episode, step), always in the same array, and pays the action that it was given.

    Episodes last `length` steps. They terminate, are truncated, and do both, in turn.
    """

    observation_space = spaces.Box(0, 1000, (2,))
    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, length=3):
        self.length = length
        self.seen = np.zeros(2, np.float32)
        self.closed = False

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seen[:] = 0 if seed is not None else self.seen[0] + 1, 0
        return self.seen, {}

    def step(self, action):
        assert action in self.action_space
        assert self.seen[1] < self.length
        self.seen[1] += 1
        ends, turn = self.seen[1] == self.length, self.seen[0] % 3
        return self.seen, float(action), ends and turn != 1, ends and turn != 0, {}

    def close(self):
        self.closed = True


class Copying(gym.ObservationWrapper):
    """Same-step autoreset keeps the final observation as it is given, so it needs a new array."""

    def observation(self, observation):
        return observation.copy()


class Fixed(gym.Env):
    """Gives whatever it is told to."""

    action_space = spaces.Discrete(2)

    def __init__(self, space, observation, reward=0.0):
        self.observation_space, self.observation, self.reward = space, observation, reward

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        return self.observation, self.reward, False, False, {}


def counters(mode):
    makers = [lambda length=length: Copying(Counter(length)) for length in (1, 3, 4)]
    return SyncVectorEnv(makers, autoreset_mode=mode, copy=False)


def expect_counted(steps, lengths):
    """Each copy's steps must be exactly those that its Counter took, in order."""
    endings = [el.Ending.terminates, el.Ending.truncated, el.Ending.terminates]
    for copy, length in enumerate(lengths):
        mine = steps.copies == copy
        episode, age = np.divmod(np.arange(mine.sum()), length)
        assert episode[-1] >= 3
        assert steps.xs[mine].tolist() == np.c_[episode, age].tolist()
        assert steps.xs_next[mine].tolist() == np.c_[episode, age + 1].tolist()
        expected = np.where(age + 1 == length, np.take(endings, episode % 3), el.Ending.continues)
        assert steps.endings[mine].tolist() == expected.tolist()
    assert steps.rewards.tolist() == (steps.actions - 1).tolist()


@pytest.mark.parametrize("copies", [1, 3])
def test_single_environments_give_their_own_transitions(copies):
    expect_counted(el.make(Counter(), copies).sample(90), [3] * copies)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_no_autoreset_mode_makes_a_false_transition(mode):
    expect_counted(el.make(counters(mode)).sample(90), [1, 3, 4])


def test_final_observations_are_found_in_a_list_of_infos():
    env = gym.wrappers.vector.DictInfoToList(counters(AutoresetMode.SAME_STEP))
    expect_counted(el.make(env).sample(90), [1, 3, 4])


@pytest.mark.parametrize("mode", [None, *AutoresetMode])
def test_phi_sees_both_ends_of_a_transition_and_gymnasiums_action(mode):
    env = Counter() if mode is None else counters(mode)
    steps = el.make(env, phi=lambda x, action, x_next: [*x, action, *x_next]).sample(60)
    expected = np.c_[steps.actions - 1, steps.xs, steps.actions - 1, steps.xs_next]
    assert steps.signals.tolist() == expected.tolist()


@pytest.mark.parametrize("mode", AutoresetMode)
def test_truncation_bootstraps_and_termination_does_not(mode):
    def learned(time_limit):
        def one():
            env = Fixed(spaces.Discrete(1), 0, 1.0)
            if time_limit:
                return gym.wrappers.TimeLimit(env, 1)
            env.step = lambda action: (0, 1.0, True, False, {})
            return env

        env = el.make(SyncVectorEnv([one, one], autoreset_mode=mode))
        horde = el.make_horde(el.questions.value("v", el.signal("reward"), 0.5), env, el.Td(0.2))
        el.feed(horde, env, 300)
        return horde.predict([0])[0]

    assert learned(time_limit=True) == pytest.approx(2, abs=1e-4)
    assert learned(time_limit=False) == pytest.approx(1, abs=1e-4)


def test_gymnasiums_own_vector_cartpole_follows_its_physics():
    steps = el.make(gym.make_vec("CartPole-v1", 4)).sample(400)
    assert (steps.endings == el.Ending.terminates).sum() > 4
    assert steps.xs_next[:, 0] == pytest.approx(steps.xs[:, 0] + 0.02 * steps.xs[:, 1], abs=1e-6)


GRID = spaces.Box(1, 4, (2,), int)
UNIT = spaces.Box(0, 1, (2,))


@pytest.mark.parametrize(
    ("space", "observation", "states", "state"),
    [
        (spaces.Discrete(5, start=-2), np.int64(1), 5, 3),
        (spaces.MultiDiscrete([2, 3], start=[1, 0]), np.array([2, 1]), 6, 4),
        (spaces.MultiBinary(3), np.array([1, 1, 0], np.int8), 8, 6),
        (spaces.Tuple([spaces.Discrete(3), spaces.Discrete(2)]), (2, True), 6, 5),
        (GRID, np.array([2, 4]), 16, 7),
        (spaces.Dict(a=GRID, b=spaces.Discrete(2)), {"b": 1, "a": np.array([2, 4])}, 32, 15),
    ],
)
def test_whole_numbers_become_states(space, observation, states, state):
    for source in Fixed(space, observation), SyncVectorEnv([lambda: Fixed(space, observation)]):
        env = el.make(source)
        assert (env.space.states, env.reset().tolist()) == (states, [state])
        assert env.step(0).xs_next.tolist() == [state]
        assert env.translate(observation) == state


@pytest.mark.parametrize(
    ("space", "observation", "settings", "vector"),
    [
        (GRID, np.array([2, 4]), {"tabular": False}, [2, 4]),
        (GRID, np.array([2, 4]), {"features": el.Fourier([1, 1], [4, 4])}, [2, 4]),
        (spaces.Box(0, 9, (2, 2)), np.eye(2), {}, [1, 0, 0, 1]),
        (spaces.Box(0, 9, ()), np.float32(3), {}, [3]),
        (spaces.Tuple([UNIT, spaces.Discrete(2)]), (np.array([0.5, 1]), 1), {}, [0.5, 1, 0, 1]),
        (spaces.MultiBinary(40), np.ones(40, np.int8), {}, [1] * 40),
    ],
)
def test_other_observations_become_vectors(space, observation, settings, vector):
    env = el.make(Fixed(space, observation), **settings)
    assert (env.space.shape, env.reset().tolist()) == ((len(vector),), [vector])


def test_an_image_has_its_channels_first():
    image = np.arange(5 * 6 * 3, dtype=np.uint8).reshape(5, 6, 3)
    for given, ours in [(image, image.transpose(2, 0, 1)), (image[..., 0], image[None, ..., 0])]:
        env = el.make(Fixed(spaces.Box(0, 255, given.shape, np.uint8), given))
        assert env.space.shape == ours.shape
        assert np.array_equal(env.reset(), [ours])


def test_an_unsupported_space_is_refused_by_name():
    with pytest.raises(el.InputError, match="Box actions are not supported"):
        el.make("Pendulum-v1")
    with pytest.raises(el.InputError, match="Text observations are not supported"):
        el.make(Fixed(spaces.Dict(word=spaces.Text(3)), {"word": "a"}))
    with pytest.raises(el.InputError, match="dict is not an environment"):
        el.make({})


@pytest.mark.parametrize(
    ("space", "observation", "reward", "message"),
    [
        (UNIT, np.array([0, np.nan]), 0, "observation holds nan at index 1"),
        (UNIT, np.zeros(3), 0, r"has shape \(3,\), but its space has \(2,\)"),
        (UNIT, "ab", 0, "must be real numbers"),
        (UNIT, np.zeros(2), np.inf, "reward holds inf"),
        (UNIT, np.zeros(2), [1, 2], "reward has 2 numbers"),
        (UNIT, np.zeros(2), None, "reward must be real numbers"),
        (spaces.Discrete(2), 2, 0, r"holds 2, outside its space's \[0, 1\]"),
        (spaces.Discrete(2), 0.5, 0, "must hold integers"),
        (GRID, np.ones(3, int), 0, "has 3 numbers"),
        (spaces.Dict(a=UNIT), {"b": np.zeros(2)}, 0, "does not fit"),
        (spaces.Box(0, 1, (4, 4, 3)), np.zeros((4, 3, 4)), 0, r"has shape \(4, 3, 4\)"),
    ],
)
def test_what_an_environment_gives_is_checked(space, observation, reward, message):
    with pytest.raises(el.InputError, match=message):
        el.make(Fixed(space, observation, reward)).sample(2)


def test_the_old_step_of_four_results_is_refused():
    env = Counter()
    env.step = lambda action: (env.seen, 0.0, False, {})
    with pytest.raises(el.InputError, match="terminated, truncated"):
        el.make(env).sample(1)


def test_an_exception_arrives_intact_and_training_goes_on(tmp_path):
    fault = KeyError("the motor stalled")

    class Stalling(Counter):
        def step(self, action):
            result = super().step(action)
            if self.seen.tolist() == [7, 2] and not hasattr(fault, "raised"):
                fault.raised = True
                raise fault
            return result

    seen = []
    env = el.make(Stalling, phi=lambda x, action, x_next: seen.append(x_next - x) or 0.0)
    training = el.train("default", env, 10, out=tmp_path)
    with pytest.raises(KeyError) as caught:
        training.train(100)
    assert caught.value is fault
    assert caught.traceback[-1].name == "step"
    assert el.Training.load(tmp_path, env).steps == training.steps == 22
    training.train(10)
    assert training.steps == 32
    assert np.array_equal(np.unique(seen, axis=0), [[0, 1]])


def test_a_lent_environment_may_be_used_between_calls():
    env, seen = Counter(5), []
    adapted = el.make(env, phi=lambda x, action, x_next: seen.append(x_next - x) or 0.0)
    training = el.train("default", adapted, 2)
    env.step(0)
    training.train(20)
    assert np.array_equal(np.unique(seen, axis=0), [[0, 1]])


def test_only_environments_that_we_made_are_closed():
    lent, made = Counter(), Counter()
    el.train("default", lent, 5)
    el.train("default", lambda: made, 5)
    assert (lent.closed, made.closed) == (False, True)


def test_a_cycle_through_an_environment_is_collected():
    env = Counter()
    env.training = el.train("default", env, 5)
    env.policy, env.adapted = env.training.agent.policy(), el.make(env)
    alive = weakref.ref(env)
    del env
    gc.collect()
    assert alive() is None


def test_settings_reach_gymnasium():
    env = el.make("FrozenLake-v1", map_name="8x8", time_limit=2, discount=0.5)
    assert (env.space.states, env.space.discount) == (64, 0.5)
    assert env.sample(4).endings.tolist() == [el.Ending.continues, el.Ending.truncated] * 2
    with pytest.raises(el.InputError, match="colour"):
        el.make("CartPole-v1", colour=1)
    with pytest.raises(el.InputError, match="Did you mean: `CartPole`"):
        el.make("CartPol-v1")


def test_a_vector_reward_is_phi():
    env = el.make("deep-sea-treasure-v0", tasks=[[2, 1], [0, 1]], test_tasks=[1, 3])
    assert env.space.signals == {"reward": 1, "phi": 2}
    assert env.space.test_tasks.tolist() == [[1, 3]]
    signals = env.sample(200).signals
    assert signals[:, 1].max() > 0
    assert signals[:, 2].tolist() == [-1] * 200
    assert signals[:, 0] == pytest.approx(signals[:, 1:] @ [2, 1])
    assert el.make("deep-sea-treasure-v0").space.tasks.tolist() == [[0.5, 0.5], [1, 0], [0, 1]]
    with pytest.raises(el.InputError, match="a task has 3 weights, but phi has 2"):
        el.make("deep-sea-treasure-v0", tasks=[1, 2, 3])


def test_mo_gymnasiums_wrappers_are_understood():
    mo = pytest.importorskip("mo_gymnasium")
    vector = mo.wrappers.vector.MOSyncVectorEnv([lambda: mo.make("four-room-v0")] * 2)
    assert el.make(vector).sample(10).signals.shape == (10, 4)
    scalar = mo.wrappers.LinearReward(mo.make("four-room-v0"), np.ones(3))
    assert el.make(scalar).space.signals == {"reward": 1}


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1", "Taxi"])
def test_a_toy_text_table_is_solved_as_by_value_iteration(name):
    name = max(known for known in gym.registry if known.startswith(name))
    env, table = el.make(name), gym.make(name).unwrapped
    rows = [(s, a, *each) for s in table.P for a in table.P[s] for each in table.P[s][a]]
    state, action, chance, state_next, reward, ends = map(np.array, zip(*rows, strict=True))
    q = np.zeros((env.space.states, env.space.actions))
    for _ in range(300):
        targets = chance * (reward + 0.9 * ~ends * q.max(1)[state_next])
        q[:] = 0
        np.add.at(q, (state, action), targets)
    answer = el.solve(env.mdp, el.questions.value("v", el.signal("reward"), 0.9, el.greedy()))
    visited = np.unique(env.sample(2000).xs)
    assert answer.v[visited] == pytest.approx(q.max(1)[visited], abs=1e-6)


def test_a_table_is_not_trusted_under_a_wrapper_that_changes_things():
    assert el.make(gym.wrappers.ClipReward(gym.make("CliffWalking-v1"), -1, 1)).mdp is None
    assert el.make("CartPole-v1").mdp is None
    assert el.make(gym.make("CliffWalking-v1")).grid.shape == (4, 12)


def test_a_run_in_an_object_pickles_with_it(tmp_path):
    training = el.train("default", Counter(), 20)
    assert pickle.loads(pickle.dumps(training)).steps == 20
    training.save(tmp_path / "run")
    with pytest.raises(el.InputError, match="give it again"):
        el.Training.load(tmp_path / "run")
    assert el.Training.load(tmp_path / "run", Counter()).steps == 20


def python(*arguments, cwd=None, **variables):
    path = os.pathsep.join([*sys.path[1:], str(cwd)])
    env = {**os.environ, "PYTHONPATH": path, **variables}
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=env)


def erelong(*arguments, **keywords):
    result = python("-m", "erelong", *arguments, "--json", **keywords)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_command_trains_resumes_and_scores_in_gymnasium(tmp_path):
    train = ["train", "default", "CartPole-v1", "--copies", "2", "--out", str(tmp_path / "run")]
    train += ["--set", "env.arguments=sutton_barto_reward=True", "--set", "env.time_limit=5"]
    erelong(*train, "--steps", "100")
    assert erelong(*train, "--steps", "300", "--resume")["episodes"] == 60
    assert erelong("eval", str(tmp_path / "run"))
    episodes = el.Training.load(tmp_path / "run").evaluate(4)
    assert (episodes.lengths.tolist(), episodes.mean) == ([5] * 4, 0)


def test_a_checkpoint_cannot_import_a_module(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import gymnasium, pathlib\n"
        "pathlib.Path('imported').touch()\n"
        "gymnasium.register('Mine-v0', 'gymnasium.envs.toy_text:BlackjackEnv')\n"
    )
    erelong("train", "default", "mine:Mine-v0", "--steps", "10", "--out", "run", cwd=tmp_path)
    (tmp_path / "imported").unlink()
    refused = python("-m", "erelong", "eval", "run", cwd=tmp_path)
    assert (refused.returncode, (tmp_path / "imported").exists()) == (2, False)
    assert "ERELONG_IMPORT=mine" in refused.stderr
    assert erelong("eval", "run", cwd=tmp_path, ERELONG_IMPORT="mine")


def test_arguments_are_never_run_as_code():
    setting = "env.arguments=desc=print('ran')"
    result = python("-m", "erelong", "solve", "FrozenLake-v1", "--set", setting)
    assert (result.returncode, result.stdout) == (2, "")


def test_gymnasium_and_the_deep_part_are_imported_only_when_needed(tmp_path):
    (tmp_path / "erelong_deep.py").write_text("def extension(): return 0")
    program = """
import sys, erelong as el
el.train("default", "rooms", 10)
assert not {"gymnasium", "erelong_deep"} & sys.modules.keys()
el.make("CartPole-v1")
assert "erelong_deep" not in sys.modules
el.catalog()
assert "erelong_deep" in sys.modules
sys.modules["gymnasium"] = None
el.make("CartPole-v1")
"""
    result = python("-c", program, cwd=tmp_path)
    assert result.stderr.strip().endswith('pip install "erelong[gymnasium]"')


def test_gymnasium_finds_ours_through_the_package():
    program = "import gymnasium; print(gymnasium.make('erelong:erelong/Rooms-v0').action_space)"
    assert python("-c", program).stdout == "Discrete(4)\n"


def our_ids():
    el.register()
    return [name for name, spec in gym.registry.items() if spec.namespace == "erelong"]


@pytest.mark.parametrize("name", our_ids())
def test_ours_pass_gymnasiums_checker(name):
    if gym.spec(name).kwargs["source"] not in el.catalog(deep=False)["environments"]:
        pytest.skip("it belongs to erelong-deep")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(infinity|are equal)")
        check_env(gym.make(name).unwrapped)


def test_ours_end_as_gymnasium_expects():
    assert len(our_ids()) >= len(el.catalog(deep=False)["environments"])
    env = gym.make("erelong/Rooms-v0", max_episode_steps=2, start="1:1", slip=0)
    env.reset(seed=0)
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), (False, True)]
    longer = el.make("erelong/Rooms-v0", time_limit=50, start="1:1", slip=0)
    longer.reset(seed=0)
    assert [longer.step(0).endings[0] != 0 for _ in range(50)] == [False] * 49 + [True]
    with pytest.raises(gym.error.ResetNeeded):
        gym.make("erelong/Rooms-v0").unwrapped.step(0)
