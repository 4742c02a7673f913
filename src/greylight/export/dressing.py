"""A level in its style, as the neural look would wear it, with no graphics device."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

from greylight.level.value import Level
from greylight.light.meter import read_light
from greylight.light.stage import Scenery
from greylight.looks.air import plain_air, styled_air
from greylight.looks.costume import Costume
from greylight.looks.tailor import Tailor
from greylight.looks.wardrobe import Order
from greylight.render.view import Air
from greylight.scene.charts import Charts, find_charts
from greylight.scene.cloth import Cloth
from greylight.scene.mesh import SceneMesh, scene_mesh
from greylight.scene.paint import Paint
from greylight.scene.style import DEFAULT_STYLE, load_style, style_name

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""From a label and a number of steps, to what is called after each step."""


def silently(_label: str, _steps: int) -> AbstractContextManager[Callable[[], None]]:
    return nullcontext(lambda: None)


@dataclass(frozen=True, eq=False)
class Dressed:
    level: Level
    style: str
    mesh: SceneMesh
    scenery: Scenery
    charts: Charts
    air: Air
    paints: list[Paint]  # for each of the mesh's surfaces
    cloths: dict[Order, Cloth]
    warnings: list[str]


def dressed_level(
    level: Level, style: str | None, models: Path | None, progress: Progress = silently
) -> Dressed:
    name = style_name(style or level.style or DEFAULT_STYLE)
    loaded, mesh = load_style(name), scene_mesh(level)
    choices = [choice for choice in level.choices if choice.style in (None, name)]
    costume, made = Costume(level, mesh, loaded, choices), {}
    with closing(Tailor(models)) as tailor, progress("Materials", len(costume.orders)) as advance:
        for count in range(len(costume.orders)):
            tailor.want(costume.orders[: count + 1])
            made = tailor.finished(wait=True)
            advance()
    cloths = {order: cloth for order, cloth in made.items() if isinstance(cloth, Cloth)}
    failures = [f"A surface keeps its own look. {f}" for f in made.values() if isinstance(f, str)]
    # One set of coordinates cannot lay a cloth and a picture of where the surface glows.
    paints = [
        bare if surface.material.emissive_texture else paint
        for surface, paint, bare in zip(
            mesh.surfaces, costume.paints(cloths), costume.paints({}), strict=True
        )
    ]
    scenery = Scenery(level, mesh)
    reading = read_light(level, scenery)
    air = styled_air(plain_air(level, reading), reading, loaded, costume.covered)
    warnings = [*costume.warnings, *failures]
    return Dressed(level, name, mesh, scenery, find_charts(mesh), air, paints, cloths, warnings)
