"""Whether exports are valid and load back, how true their lightmaps are, and what they cost.

python benchmarks/exporting.py [CORPUS] [--only valid|light|cost] [--lighting HOW ...] [--small]

`valid` needs Node and `npm install gltf-validator`; `light` needs Mitsuba.
Exits with 1 if a target is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from time import perf_counter

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

import greylight as gl
from greylight.export.dressing import dressed_level
from greylight.export.level import export_level
from greylight.export.lightmaps import Lightmapper
from greylight.export.settings import LIGHTINGS, Settings
from greylight.level.generator import generate
from greylight.level.load import BUILTIN_FOLDER, FORMATS
from greylight.metrics.psnr import tone_mapped_psnr
from greylight.scene.paint import triangle_colors
from greylight.train.views import random_cameras

SMALL = Settings(texture_size=128, lightmap_size=256, paths=16)
MOST_OFF_M = 0.001
SEEDS, SIZE = range(1000, 1004), (320, 180)
LEAST_DB = 35.0  # what the neural look must reach in light.py


def validated(paths: list[Path]) -> tuple[list[str], list[str]]:
    script = Path(__file__).with_name("validate_gltf.cjs")
    lines = subprocess.run(["node", script, *paths], check=True, stdout=subprocess.PIPE).stdout
    reports = [json.loads(line) for line in lines.splitlines()]
    return tuple([one for report in reports for one in report[k]] for k in ("errors", "warnings"))


def bounds(level: gl.Level) -> np.ndarray:
    corners = level.vertices[level.triangles]
    return np.array([corners.min((0, 1)), corners.max((0, 1))])


def lost_names(level: gl.Level, back: gl.Level) -> set[str]:
    """Nodes that are gone, and entities that are gone, new or of another kind."""
    nodes = {n.name for n in level.nodes if len(n.mesh.triangles)} - {n.name for n in back.nodes}
    ours, theirs = ({f"{e.kind} {e.name}" for e in one.entities} for one in (level, back))
    return nodes | (ours ^ theirs)


def valid(corpus: Path | None, lightings: list[str], settings: Settings, scratch: Path) -> bool:
    paths = sorted(BUILTIN_FOLDER.glob("*.toml"))
    for folder in (corpus / "levels", corpus / "gltf") if corpus else ():
        paths += sorted(path for path in folder.rglob("*") if path.suffix in FORMATS)
    print("| Level | Lighting | MB | Errors | Warnings | Bounds off by | Names lost |")
    print("|---" * 7 + "|")
    met, out = True, scratch / "level.glb"
    for path in paths:
        level = gl.load_level(path)
        for lighting in lightings:
            export_level(level, out, replace(settings, lighting=lighting))
            errors, warnings = validated(sorted(scratch.glob("*.glb")))
            back = gl.load_level(out)
            off_m, lost = np.abs(bounds(back) - bounds(level)).max(), lost_names(level, back)
            met &= not errors and not lost and off_m <= MOST_OFF_M
            print(
                f"| {path.name} | {lighting} | {out.stat().st_size / 2**20:.1f} | {len(errors)} "
                f"| {len(warnings)} | {1000 * off_m:.3f} mm | {len(lost)} |",
                *[*errors, *warnings, *sorted(lost)][:4],
                flush=True,
            )
    return met


def from_lightmap(mapper: Lightmapper, light: np.ndarray, camera: gl.Camera) -> np.ndarray:
    """The radiance that an engine would draw: colour times lightmap, at four samples a pixel."""
    mesh, sky, (width, height) = mapper.dressed.mesh, mapper.dressed.air.sky, SIZE
    x, y = np.meshgrid(*((np.arange(2 * side) + 0.5) / side - 1 for side in SIZE))
    right, up = camera.half_extent(*SIZE)
    ways = np.stack([x * right, -y * up, np.ones_like(x)], -1).reshape(-1, 3) @ camera.axes
    ways = (ways / np.linalg.norm(ways, axis=1, keepdims=True)).astype(np.float32)
    TriangleMesh(scene := EmbreeScene(), mesh.positions[mesh.triangles].astype(np.float32))
    hits = scene.run(np.tile(np.float32(camera.position), (len(ways), 1)), ways, output=1)
    met, weights = hits["primID"], np.stack([1 - hits["u"] - hits["v"], hits["u"], hits["v"]], 1)
    uvs = np.nan_to_num(np.einsum("ij,ijk->ik", weights, mapper.atlas.uvs[met])).clip(0, 1)
    colors, emitted = triangle_colors(mesh, mapper.dressed.paints)
    lit = colors[met, :3] * (mapper.atlas.reading(uvs) @ light) + emitted[met]
    beyond = sky.horizon + ways[:, 1:2].clip(0) * np.subtract(sky.zenith, sky.horizon)
    return np.where(met[:, None] < 0, beyond, lit).reshape(height, 2, width, 2, 3).mean((1, 3))


def light() -> bool:
    from greylight.reference import Reference

    scores, steps = [], []
    for seed in SEEDS:
        level, rng = generate(seed, fixtures=False), np.random.default_rng(seed)
        dressed, reference = dressed_level(level, "clay", None), Reference(level, matte=True)
        mapper = Lightmapper(dressed, Settings.lightmap_size, Settings.paths)
        baked = mapper.total()
        for camera in islice(random_cameras(level, rng), 2):
            truth = reference.denoised(camera, SIZE, 64, quality="high")
            scores.append(tone_mapped_psnr(from_lightmap(mapper, baked, camera), truth))
        one, other = (side @ baked.mean(1) for side in mapper.seams.readings(mapper.atlas, 0.2))
        steps.append(np.abs(one - other) / ((one + other) / 2 + 0.01 * baked.mean()))
    print(f"Against a path trace: mean {np.mean(scores):.1f} dB, worst {min(scores):.1f} dB")
    step = np.quantile(np.concatenate(steps), 0.99)
    print(f"99% of steps across a seam are under {step:.1%}")
    return bool(np.mean(scores) >= LEAST_DB)


def cost(scratch: Path) -> None:
    """The whole command, once kernels and materials are in the cache."""
    command = sys.executable, "-m", "greylight", "export", "alley", "--out", scratch / "alley.glb"
    warm = "--lighting", "baked", "--lightmap-size", "32", "--texture-size", "32"
    subprocess.run([*command, *warm], check=True, stdout=subprocess.DEVNULL)
    print("| Lighting | Seconds | `.glb`, MB | Lightmaps, MB | Triangles |\n" + "|---" * 5 + "|")
    for lighting in LIGHTINGS:
        start = perf_counter()
        subprocess.run([*command, "--lighting", lighting], check=True, stdout=subprocess.DEVNULL)
        seconds, count = perf_counter() - start, len(gl.load_level(command[-1]).triangles)
        scene, maps = (
            sum(path.stat().st_size for path in scratch.glob(pattern)) / 2**20
            for pattern in ("alley.glb", "alley.lightmaps/*")
        )
        print(f"| `{lighting}` | {seconds:.0f} | {scene:.0f} | {maps:.0f} | {count:,} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--only", choices=("valid", "light", "cost"))
    parser.add_argument("--lighting", nargs="+", choices=LIGHTINGS, default=LIGHTINGS)
    parser.add_argument("--small", action="store_true", help="small textures and lightmaps")
    given, met = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as scratch:
        if given.only in (None, "valid"):
            settings = SMALL if given.small else Settings()
            met &= valid(given.corpus, given.lighting, settings, Path(scratch))
        if given.only in (None, "light"):
            met &= light()
        if given.only in (None, "cost"):
            cost(Path(scratch))
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
