"""Learns the way to every cell of a ring from one random walk, and checks it against the truth."""

import numpy as np

import erelong as el

CELLS = 12

moves = np.zeros((CELLS, 2, CELLS))
for cell in range(CELLS):
    moves[cell, 0, (cell - 1) % CELLS] = moves[cell, 1, (cell + 1) % CELLS] = 1
ring = el.FiniteMdp(moves)

goals = [el.questions.goal_value(f"to {goal}", el.state() == goal, 0.9) for goal in range(CELLS)]
horde = el.Horde(goals, el.OneHot(CELLS), actions=2)
horde.replay(**ring.sample(50_000))

exact = el.solve(ring, goals)
error = max(np.abs(horde.weights(goal.name) - exact[goal.name].q).max() for goal in goals)
print(f"{len(goals)} optimal value functions, learned off-policy to within {error:.0e}")
print("the way to cell 3:", " ".join("<>"[best] for best in horde.weights("to 3").argmax(axis=1)))
