"""Plain levels from a seed, to train and test on. `making` has the ones for people to play."""

from greylight.level.generator.levels import generate, generate_text

__all__ = ["generate", "generate_text"]
