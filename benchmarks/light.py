"""How near each look comes to a path trace, on generated levels that the network never saw.

python benchmarks/light.py [--levels 6] [--samples 32] [--models DIR] [--pictures DIR]
"""

import argparse
import hashlib
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from rich.progress import track

from greylight.files import cache_dir, replacing
from greylight.level.generator import generate, generate_text
from greylight.looks.features import describe, without_hints
from greylight.looks.neural import hints_alone, light_network
from greylight.looks.studio import Studio
from greylight.metrics.psnr import tone_mapped_psnr
from greylight.reference import Reference
from greylight.scene.style import load_style
from greylight.train.examples import SMOOTH
from greylight.train.views import random_cameras, random_state

SIZE = (640, 360)
VIEWS = 2
CLAY_DB = 37


def truth(level, text, matte, snapshot, camera, samples):
    """Mitsuba's picture, denoised. It is slow, so it is kept under all that it depends on."""
    key = hashlib.sha256(repr((text, matte, snapshot, camera, samples)).encode()).hexdigest()
    path = cache_dir() / "references" / f"{key[:24]}.npy"
    if not path.exists():
        reference = Reference(level, matte=matte, openness=snapshot.openness)
        with replacing(path) as scratch:
            np.save(scratch, reference.denoised(camera, SIZE, samples, quality="high"))
    return np.load(path)


def pictures(studio, look, network, snapshot, camera):
    """The view's radiance by each method."""

    def drawn(refine):
        look.refine = refine
        return studio.draw(snapshot, camera, look).radiance

    def even(value):
        return drawn(lambda given: np.full_like(given.light[:6], value))

    def screen_only():
        samples = look.last[0]
        return describe(samples, without_hints(samples), camera)

    # Classic's light, with whichever constant ambient suits this very view best.
    direct = even(0.0)
    ambient = even(1.0) - direct
    ambients = [direct + value * ambient for value in np.geomspace(0.003, 3, 40)]
    return ambients, {
        "no hints, no network": drawn(lambda _: hints_alone(screen_only())),
        "no hints, the network": drawn(lambda _: network(screen_only())),
        "hints alone": drawn(hints_alone),
        "neural": drawn(network),
    }


def measure(glossy, arguments):
    network, scores = light_network(arguments.models), defaultdict(list)
    kind = "glossy" if glossy else "clay"
    for seed in track(
        range(arguments.first, arguments.first + arguments.levels), kind, transient=True
    ):
        level = generate(seed, glossy=glossy, fixtures=False)
        text = generate_text(seed, glossy=glossy, fixtures=False)
        studio, rng = Studio(level, SIZE), np.random.default_rng(seed)
        # Mitsuba is given no bumps, so the glossy levels are drawn without theirs.
        look = studio.neural_look(SMOOTH if glossy else load_style("clay"), network)
        for view, camera in enumerate(islice(random_cameras(level, rng), VIEWS)):
            snapshot = random_state(level, rng, broken_share=0.0)
            target = truth(level, text, not glossy, snapshot, camera, arguments.samples)
            ambients, others = pictures(studio, look, network, snapshot, camera)
            best = max(ambients, key=lambda picture: tone_mapped_psnr(picture, target))
            results = {"classic, best ambient": best, **others}
            for name, radiance in results.items():
                scores[name].append(tone_mapped_psnr(radiance, target))
            if arguments.pictures:
                strip = np.hstack([*results.values(), target]) * (0.4 / target.mean())
                arguments.pictures.mkdir(parents=True, exist_ok=True)
                image = Image.fromarray(((strip / (1 + strip)) ** (1 / 2.2) * 255).astype(np.uint8))
                image.save(arguments.pictures / f"{kind}-{seed}-{view}.png")
    print(f"\n{kind}: tone-mapped PSNR over {len(scores['neural'])} views")
    for name, values in scores.items():
        print(f"  {name:28} mean {np.mean(values):5.1f} dB   worst {min(values):5.1f} dB")
    return {name: np.mean(values) for name, values in scores.items()}


def options(given=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--levels", type=int, default=6)
    parser.add_argument("--first", type=int, default=1000, help="the first level's seed")
    parser.add_argument("--samples", type=int, default=32, help="Mitsuba's, for each pixel")
    parser.add_argument("--models", type=Path, help="a folder of other weights")
    parser.add_argument("--pictures", type=Path, help="a folder for each view by every method")
    return parser.parse_args(given)


def main():
    arguments = options()
    clay, glossy = measure(False, arguments), measure(True, arguments)
    targets = [
        ("clay: neural", clay["neural"], CLAY_DB),
        ("clay: neural over classic", clay["neural"] - clay["classic, best ambient"], 8),
        ("clay: hints alone", clay["hints alone"], 33),
        ("clay: the network adds", clay["neural"] - clay["hints alone"], 0),
        ("glossy: the network adds", glossy["neural"] - glossy["hints alone"], 2),
    ]
    print()
    for name, value, least in targets:
        print(
            f"{name:30} {value:5.1f} dB   target {least:2}   {'met' if value > least else 'MISSED'}"
        )
    return any(value <= least for _, value, least in targets)


if __name__ == "__main__":
    raise SystemExit(main())
