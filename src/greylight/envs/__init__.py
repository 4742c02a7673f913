"""Gymnasium and PettingZoo environments. Importing this registers `Greylight-v0`."""

from greylight.errors import GreylightError


class MissingExtraError(GreylightError, ImportError):
    """Either kind of handler catches it."""


try:
    import gymnasium

    from greylight.envs.many import GreylightParallelEnv, env, parallel_env
    from greylight.envs.single import GreylightEnv
except ModuleNotFoundError as error:
    if error.name not in ("gymnasium", "pettingzoo"):
        raise
    raise MissingExtraError(
        f"greylight.envs needs {error.name}, which is in the `envs` extra. "
        'Run: pip install "greylight[envs]"'
    ) from None

__all__ = ["GreylightEnv", "GreylightParallelEnv", "env", "parallel_env"]

gymnasium.register("Greylight-v0", entry_point="greylight.envs:GreylightEnv")
