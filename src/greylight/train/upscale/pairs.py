"""Examples for the upscaler: views of generated levels at two sizes, one file a level."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from greylight.arrays import Array
from greylight.level.generator import generate
from greylight.level.levelfile import level_from_text
from greylight.level.making.design import design
from greylight.level.making.sentence import read_sentence
from greylight.level.making.text import level_text
from greylight.level.value import Level
from greylight.looks.costume import Costume
from greylight.looks.dresser import Dresser
from greylight.looks.studio import Studio
from greylight.looks.upscale.tones import tones_of
from greylight.materials.prompt import parse_prompt
from greylight.scene.camera import Camera
from greylight.scene.snapshot import Snapshot
from greylight.scene.style import load_style
from greylight.train.examples import FIRST_SEED
from greylight.train.stored import stored_arrays, write_arrays
from greylight.train.views import random_cameras

STYLES = ("natural", "neon-rain", "dungeon", "sunlit", "industrial", "plain", "clay")
SIZES = ((1280, 720), (640, 360), (960, 540), (1280, 720), (640, 360), (1920, 1080))  # of its views
THEMES = ("a city", "a dungeon", "a factory", "a villa")


class Pair(NamedTuple):
    """All uint8. `truth` and `fine` are twice the size of the rest."""

    truth: Array  # the picture drawn at full size
    image: Array
    tones: Array
    fine: Array
    plain_tones: Array  # as another engine's buffers would give them


def halved(image: Array) -> Array:
    """The mean of each four uint8 pixels."""
    return np.array(Image.fromarray(image).reduce(2))


def lanczos(image: Array) -> Array:
    size = 2 * image.shape[1], 2 * image.shape[0]
    return np.array(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))


def generated(seed: int) -> Level:
    """By turns, the light network's generator and the furnished levels of `greylight new`."""
    if seed % 2:
        return generate(seed, glossy=True)
    sentence = f"{THEMES[seed // 2 % len(THEMES)]} with four rooms"
    brief = read_sentence(sentence, lambda text: parse_prompt(text, False)).brief
    return level_from_text(level_text(design(brief, seed)), f"new-{seed}")


def draw_pairs(
    level: Level, style: str, views: list[tuple[Snapshot, Camera, tuple[int, int]]]
) -> Iterator[Pair]:
    studio = Studio(level, views[0][2])
    with closing(Dresser(studio, None, lambda _: None)) as dresser:
        dresser.direct(Costume(level, studio.mesh, load_style(style), []))
        for snapshot, camera, (width, height) in views:
            studio.size, half = (width, height), (width // 2, height // 2)
            truth = dresser.draw(snapshot, camera, None, True).image
            small, _, tones, _ = dresser.reduced(snapshot, camera, None, True, half, toned=True)
            assert tones
            plain = tones_of(small.depth, small.normal, small.albedo)
            yield Pair(truth, small.image, *tones, plain)


def _level_pairs(number: int) -> Iterator[Pair]:
    rng = np.random.default_rng(FIRST_SEED + number)
    # All wear materials of one seed: making more would take longer than the training does.
    level = replace(generated(FIRST_SEED + number), seed=FIRST_SEED)
    cameras = islice(random_cameras(level, rng), len(SIZES))
    views = [
        (Snapshot(), replace(camera, fov=rng.uniform(65, 105)), size)
        for camera, size in zip(cameras, SIZES, strict=True)
    ]
    return draw_pairs(level, STYLES[number % len(STYLES)], views)


def pairs_path(folder: Path, number: int) -> Path:
    return folder / f"level-{number:05}.npz"


def make_pairs(path: Path, number: int) -> None:
    """Views of the `number`th training level."""
    arrays = {
        f"{index}.{name}": values
        for index, pair in enumerate(_level_pairs(number))
        for name, values in pair._asdict().items()
    }
    write_arrays(path, **arrays)


def pairs_of_level(folder: Path, number: int) -> list[Pair]:
    with stored_arrays(pairs_path(folder, number)) as kept:
        count = len(kept) // len(Pair._fields)
        return [Pair(*(kept[f"{n}.{name}"] for name in Pair._fields)) for n in range(count)]
