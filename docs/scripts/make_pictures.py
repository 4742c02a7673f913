"""Make the pictures in the README and the docs again. The rest have scripts beside this one.

python docs/scripts/make_pictures.py CORPUS [NAME ...]
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import av
import vizdoom
from dream_pictures import meetings
from editor_picture import editor
from PIL import Image
from upscale_picture import upscale
from verify_picture import verify

import greylight as gl
from greylight.world.bots.names import add_bots
from greylight.world.state import EYE_HEIGHT_M

DOCS = Path(__file__).parents[1]
BATCH = DOCS / "scripts" / "materials.txt"
STYLES = ("natural", "neon-rain", "dungeon", "industrial", "sunlit")
BAR = ("--camera", "3.9,1.7,-3.3", "--target", "8.5,1.35,-6.6", "--fov", "84")
SENTENCES = (
    "a mossy dungeon with eight rooms and a locked vault",
    "a rainy neon alley",
    "a rusty factory",
)
CELL = (560, 315)
CLIP_FPS = 15


def run(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True)


def render(scratch, *arguments):
    run("-m", "greylight", "render", *arguments, "--out", scratch / "still.png")
    return Image.open(scratch / "still.png").convert("RGB")


def compared(*arguments):
    return lambda scratch: render(scratch, *arguments, "--compare", "--size", "960x540")


def sheet_of(stills):
    """Six of them, in two rows."""
    sheet = Image.new("RGB", (3 * CELL[0], 2 * CELL[1]))
    for cell, still in enumerate(stills):
        sheet.paste(still, (cell % 3 * CELL[0], cell // 3 * CELL[1]))
    return sheet


def every_style(level, scratch):
    options = [("--look", "classic"), *(("--style", style) for style in STYLES)]
    size = "{}x{}".format(*CELL)
    return sheet_of(render(scratch, level, *option, "--size", size) for option in options)


def from_spawns(level, numbers, style=None):
    world, spawns = gl.World(level), level.of_kind("spawn")
    with gl.Renderer(level, CELL, style=style) as renderer:
        for spawn in (spawns[number] for number in numbers):
            x, y, z = spawn.at
            camera = gl.Camera.facing((x, y + EYE_HEIGHT_M, z), spawn.yaw, 0.0)
            yield Image.fromarray(renderer.draw(world, camera).image)


def maps(corpus, scratch):
    quake = gl.load_level(corpus / "levels" / "librequake_lq_e0m1.map")
    wads = Path(vizdoom.__file__).parent
    one, two = (gl.load_level(wads / f"freedoom{number}.wad") for number in (1, 2))
    views = (quake, (1, 3, 4), "dungeon"), (two, (7, 6), "industrial"), (one, (5,), "industrial")
    return sheet_of(still for view in views for still in from_spawns(*view))


def from_sentences(scratch):
    stills = []
    for seed, sentence in enumerate(SENTENCES, 1):
        path = scratch / f"{seed}.toml"
        run("-m", "greylight", "new", sentence, "--seed", seed, "--out", path)
        stills += from_spawns(gl.load_level(path), (0, 1))
    return sheet_of(stills[0::2] + stills[1::2])


def tutorial(scratch):
    """The commands and the level file of that page."""
    plan, level = scratch / "plan.toml", scratch / "keep.toml"
    run("-m", "greylight", "new", "a castle with five rooms", "--seed", 7, "--out", plan)
    run("-m", "greylight", "export", plan, "--style", "clay", "--out", scratch / "keep.glb")
    page = (DOCS / "tutorial.md").read_text("utf-8")
    level.write_text(page.partition("```toml")[2].partition("```")[0], "utf-8")
    return render(scratch, level, "--compare", "--size", "960x540")


def dreams(scratch):
    return sheet_of(meetings(CELL, scratch))


def unlike_doom(corpus, scratch):
    views = (
        (corpus / "levels" / "godot_zdm2.glb", "--style", "dungeon"),
        (corpus / "levels" / "ecctrl_testMap.glb", "--style", "sunlit"),
        ("alley", "--camera", "0,7,4", "--target", "1,0,-3"),
    )
    size = "{}x{}".format(*CELL)
    looks = "classic", "dream"
    return sheet_of(render(scratch, *v, "--size", size, "--look", k) for k in looks for v in views)


def beside_stock(corpus, scratch):
    run(DOCS.parent / "benchmarks" / "stock.py", corpus, "--out", scratch / "stock.png")
    return Image.open(scratch / "stock.png").convert("RGB")


def contact_sheet(scratch):
    run("-m", "greylight", "material", "--batch", BATCH, "--out", scratch / "sets")
    return Image.open(scratch / "sets" / "sheet.png").convert("RGB")


def fight(scratch):
    """A moment when the vault's door and several bots are in one bot's view."""
    world = gl.World(gl.load_level("vault"), seed=1)
    add_bots(world, 7)
    while world.tick < 1009:
        world.step()
    with gl.Renderer(world.level, (1280, 720)) as renderer:
        return Image.fromarray(renderer.draw(world, player="Chalk").image)


def clip(scratch):
    options = "--seconds", 6, "--fps", CLIP_FPS, "--out", scratch / "clip.mp4"
    run("-m", "greylight", "render", "dungeon", *options)
    with av.open(scratch / "clip.mp4") as video:
        return [frame.to_image() for frame in video.decode(video=0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("names", nargs="*", help="by default, all")
    given = parser.parse_args()
    ours = {name: name for name in ("alley", "dungeon", "industrial")}
    theirs = {"zdm2": "godot_zdm2.glb", "recast": "recast_dungeon.obj"}
    levels = ours | {name: given.corpus / "levels" / file for name, file in theirs.items()}
    makers = {name: compared(name) for name in ours} | {"bar": compared("alley", *BAR)}
    makers |= {f"styles-{name}": partial(every_style, level) for name, level in levels.items()}
    makers |= {"stock": partial(beside_stock, given.corpus), "materials": contact_sheet}
    makers |= {"clip": clip, "game": fight, "editor": editor, "upscale": upscale, "verify": verify}
    makers |= {"maps": partial(maps, given.corpus), "new": from_sentences, "tutorial": tutorial}
    makers |= {"dream": dreams, "dream-unlike": partial(unlike_doom, given.corpus)}
    for name in given.names or makers:
        with tempfile.TemporaryDirectory() as scratch:
            made, path = makers[name](Path(scratch)), DOCS / "pictures" / name
        if isinstance(made, list):  # lossy formats, to keep the repository small
            more = {"append_images": made[1:], "duration": 1000 // CLIP_FPS, "quality": 55}
            made[0].save(path.with_suffix(".webp"), save_all=True, **more)
        else:
            made.save(path.with_suffix(".jpg"), quality=88, subsampling=0)


if __name__ == "__main__":
    main()
