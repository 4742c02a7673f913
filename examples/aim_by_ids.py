"""Two PettingZoo agents: one stands still, and one finds it in the picture's ids and shoots it.

It needs the `envs` extra.
"""

import numpy as np

from greylight.envs import parallel_env

WIDTH, HEIGHT = 96, 64
FORWARD, STRAFE, TURN, PITCH, JUMP, FIRE, USE = range(7)


def hunt(ids, prey):
    """Turn until the prey is in view, then centre it and fire."""
    action = np.zeros(7, np.float32)
    rows, columns = np.nonzero(ids == prey)
    if len(columns) == 0:
        action[TURN] = 1
        return action
    action[TURN] = 3 * (columns.mean() + 0.5 - WIDTH / 2) / (WIDTH / 2)
    action[PITCH] = 3 * (HEIGHT / 2 - rows.mean() - 0.5) / (WIDTH / 2)
    action[FIRE] = ids[HEIGHT // 2, WIDTH // 2] == prey
    return action.clip(-1, 1)


env = parallel_env("vault", players=2, look="classic", size=(WIDTH, HEIGHT), max_steps=100)
observations, infos = env.reset(seed=0)
total = 0.0
while env.agents and total == 0:
    action = hunt(observations["player_0"]["ids"], infos["player_1"]["id"])
    observations, rewards, terminated, truncated, infos = env.step({"player_0": action})
    total += rewards["player_0"]
env.close()
print(f"reward {total:g} after {infos['player_0']['tick'] / 64:.1f} s")
