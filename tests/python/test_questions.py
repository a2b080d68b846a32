import pickle

import numpy as np
import pytest

import erelong as el

STATES = 4
DISCOUNT = 0.9
STEPS_TO_LAST = np.array([3, 2, 1, 4])


@pytest.fixture
def ring():
    """Action 0 stays, and action 1 moves on round a ring."""
    stay = np.eye(STATES)
    transitions = np.stack([stay, np.roll(stay, 1, axis=1)], axis=1)
    return el.FiniteMdp(transitions, state_signals={"last": stay[-1]})


def test_a_goal_value_discounts_the_steps_to_the_goal(ring):
    found = el.solve(ring, el.questions.goal_value("goal", el.signal("last"), DISCOUNT))
    np.testing.assert_allclose(found.v, [DISCOUNT**2, DISCOUNT, 1, 1])


def test_option_models_count_the_steps_until_it_stops(ring):
    option = el.questions.Option("go", [0, 1], el.signal("last"))
    found = el.solve(
        ring,
        [
            el.questions.option_reward("steps", pickle.loads(pickle.dumps(option)), 1, 1),
            el.questions.option_transition("end", option, DISCOUNT),
        ],
    )
    np.testing.assert_allclose(found["steps"].v, STEPS_TO_LAST)
    np.testing.assert_allclose(found["end"].v, np.outer(DISCOUNT**STEPS_TO_LAST, [0, 0, 0, 1]))


@pytest.mark.parametrize(("choice", "policy"), [([0.3, 0.7], [0.3, 0.7]), (None, el.greedy())])
def test_options_of_one_step_are_actions(ring, choice, policy):
    options = [el.questions.Option("stay", [1, 0], 1), el.questions.Option("go", [0, 1], 1)]
    found = el.solve(ring, el.questions.option_values(options, el.state(), DISCOUNT, choice))
    flat = el.solve(ring, el.questions.value("v", el.state(), DISCOUNT, policy))
    np.testing.assert_allclose(np.column_stack([found["stay"].v, found["go"].v]), flat.q)


def test_successor_features_give_a_fading_average(ring):
    psi = el.solve(ring, el.questions.successor_features("psi", 0.75)).v
    average = el.solve(ring, el.questions.fading_average("average", el.state(), horizon=4)).v
    np.testing.assert_allclose(average, psi @ np.arange(STATES) / 4)
