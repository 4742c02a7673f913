"""Training examples for the light network: views of generated levels, one file a level."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from greylight.arrays import Array, as_vec3
from greylight.level.generator import generate
from greylight.level.value import SURFACE_CLASSES
from greylight.light.hints import Hints
from greylight.looks.neural import NeuralLook, hints_alone
from greylight.looks.studio import Studio
from greylight.scene.camera import Camera
from greylight.scene.paint import Paint
from greylight.scene.samples import Samples
from greylight.scene.style import Style, SurfaceStyle
from greylight.train.patterns import PATTERNS, pattern_cloth
from greylight.train.stored import stored_arrays, write_arrays
from greylight.train.truth import trace_truth
from greylight.train.views import random_cameras, random_state

FIRST_SEED = 100_000  # lower seeds are never trained on, and are free for tests and benchmarks
SIZE = (640, 360)
VIEWS = 8
SMOOTH = Style(surface=dict.fromkeys(SURFACE_CLASSES, SurfaceStyle(bump=0.0)))


class Example(NamedTuple):
    samples: Samples
    hints: Hints
    camera: Camera
    truth: Array  # (12, H, W): see `truth`


def _random_look(studio: Studio, rng: np.random.Generator) -> NeuralLook:
    """A fifth each: clay; relief and puddles; as generated. The rest have no bumps."""
    choice = rng.random()
    if not 0.4 <= choice < 0.6:
        style = SMOOTH if choice >= 0.6 else Style(matte=bool(choice < 0.2))
        return studio.neural_look(style, hints_alone)
    changes: dict[str, dict[str, Any]] = {
        name: {
            "roughness": rng.uniform(0.3, 0.9), "bump": rng.uniform(0, 0.8),
            "grime": rng.uniform(0, 0.7), "cloth": pattern_cloth(str(rng.choice(list(PATTERNS)))),
            "wet": rng.uniform(0, 0.7 if name == "floor" else 0.2),
        }
        for name in ("floor", "wall")
    }  # fmt: skip
    surfaces = studio.mesh.surfaces
    paints = [replace(Paint.of(s.material), **changes.get(s.surface_class, {})) for s in surfaces]
    return studio.neural_look(Style(), hints_alone, paints)


def render_examples(number: int, paths: int, views: int = VIEWS) -> Iterator[Example]:
    """Views of the `number`th training level, as the renderer sees them and as they truly are."""
    seed = FIRST_SEED + number
    rng = np.random.default_rng(seed)
    level = generate(seed, glossy=True, fixtures=False)
    studio = Studio(level, SIZE)
    look = _random_look(studio, rng)
    for view, camera in enumerate(islice(random_cameras(level, rng), views)):
        camera = replace(camera, fov=float(np.clip(rng.normal(90, 10), 55, 110)))
        studio.draw(random_state(level, rng, broken_share=0.12), camera, look)
        assert look.last is not None
        samples, hints, now = look.last
        truth = trace_truth(
            look.source.stage, now, samples, camera.position, paths, seed * 64 + view
        )
        yield Example(samples, hints, camera, truth)


def examples_path(folder: Path, paths: int, number: int) -> Path:
    return folder / f"level-{number:05}-{paths}.npz"


def make_examples(paths: int, path: Path, number: int) -> None:
    arrays = {}
    for index, (samples, hints, camera, truth) in enumerate(render_examples(number, paths)):
        parts = {**samples._asdict(), **hints._asdict(), "truth": truth}
        for name, values in parts.items():
            exact = name in ("position", "range")
            arrays[f"{index}.{name}"] = (
                values if exact else np.minimum(values, 6e4).astype(np.float16)
            )
        arrays[f"{index}.camera"] = np.array([*camera.position, *camera.target, camera.fov])
    write_arrays(path, **arrays)


def _example(arrays: Mapping[str, Array], index: int) -> Example:
    def read(*names: str) -> list[Array]:
        return [arrays[f"{index}.{name}"].astype(np.float32) for name in names]

    bounce, lobe, mirror, quality, truth = read("bounce", "lobe", "mirror", "quality", "truth")
    pose = arrays[f"{index}.camera"]
    camera = Camera(as_vec3(pose[:3]), as_vec3(pose[3:6]), float(pose[6]))
    return Example(
        Samples(*read(*Samples._fields)), Hints(bounce, lobe, mirror, quality, 1.0), camera, truth
    )


def load_examples(path: Path) -> list[Example]:
    with stored_arrays(path) as arrays:
        count = sum(name.endswith(".camera") for name in arrays)
        return [_example(arrays, index) for index in range(count)]
