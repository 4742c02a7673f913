"""A hall with one of each thing, and edits of it."""

from greylight.level.levelfile import level_from_text

OUTLINE = "[[0, 0], [12, 0], [12, 8], [0, 8]]"
HALL = f"""
[[entity]]
kind = 'spawn'
at = [2, 0, 2]
[[entity]]
kind = 'lamp'
name = 'target'
at = [9.5, 1.6, 4]
[[entity]]
kind = 'door'
name = 'gate'
at = [4, 1.5, 7]
size = [0.2, 3, 2]
key = 'brass'
[[entity]]
kind = 'key'
name = 'brass'
at = [2, 0.5, 6]
[[entity]]
kind = 'prop'
name = 'crate'
at = [7, 0.5, 1]
size = [1, 1, 1]
health = 100
[[entity]]
kind = 'health'
name = 'kit'
at = [6, 0.5, 6]
[[room]]
outline = {OUTLINE}
floor = 0.0
ceiling = 4.0
"""
SHRUNK = HALL.replace(OUTLINE, "[[0, 0], [10, 0], [10, 8], [0, 8]]")


def level_of(text):
    return level_from_text(text, "hall")
