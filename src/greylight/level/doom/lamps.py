"""Lamps as entities, and the posts and heads of those that stand on the floor."""

from dataclasses import replace

from greylight.level import schema, shapes
from greylight.level.doom.lighting import Lamp
from greylight.level.doom.records import NOTHING
from greylight.level.doom.site import PlaceNames, Site
from greylight.level.doom.things import Standing
from greylight.level.importing.builder import LevelBuilder
from greylight.level.value import Material, Mesh

_HEAD_M, _POST_M, _FOOT_M = (0.2, 0.28, 0.2), 0.06, (0.3, 0.06, 0.3)  # of a standing lamp
_IRON = Material("lamp post", (0.12, 0.12, 0.13), roughness=0.5)
_DIM_GLOW = 2.0  # of a standing lamp's head that gives no light


def add_lamps(
    builder: LevelBuilder, site: Site, lamps: list[Lamp], stands: list[Standing], names: PlaceNames
) -> None:
    for light, stand in lamps:
        x, _, z = light.position
        builder.add_thing(
            schema.LampSpec(
                name=names.at("lamp", (x / site.unit_m, -z / site.unit_m)),
                at=light.position, color=light.color, intensity=light.intensity,
                shape="none" if stand == NOTHING else "sphere", size=_HEAD_M,
            )
        )  # fmt: skip
    lit, posts, heads = {lamp.stand for lamp in lamps}, [], dict[tuple[float, ...], list[Mesh]]()
    for number, standing in enumerate(stands):
        (x, top, z), floor = standing.head(site), site.movers.low[standing.sector] * site.rise_m
        tall_m = max(top - _HEAD_M[1] / 2 - floor, _FOOT_M[1])
        for size in ((_POST_M, tall_m, _POST_M), _FOOT_M):
            posts.append(shapes.moved(shapes.cylinder(size), (x, floor + size[1] / 2, z)))
        if number not in lit:
            head = shapes.moved(shapes.sphere(_HEAD_M), (x, top, z))
            heads.setdefault(standing.stand.color, []).append(head)
    if posts:
        builder.add_surface(
            "lamp posts", replace(shapes.joined(posts), material=_IRON), "metal", solid=False
        )
    for color, own in sorted(heads.items()):
        red, green, blue = color
        glow = Material(
            "lamp", (0.2, 0.2, 0.2), emissive=(red * _DIM_GLOW, green * _DIM_GLOW, blue * _DIM_GLOW)
        )
        builder.add_surface(
            "lamp heads", replace(shapes.joined(own), material=glow), "lamp", solid=False
        )
