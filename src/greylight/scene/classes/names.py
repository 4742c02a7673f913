"""What a node's names and material say that it is."""

import re
from functools import lru_cache

from greylight.level.texture_names import hint
from greylight.level.value import METAL_ABOVE, Material, Node

SUBSTANCES = ("metal", "glass", "skin")
CLEAR_BELOW_ALPHA = 0.95  # exporters mark many solid materials as blended
MATTE_FROM = 0.9  # glTF's untouched material is metallic 1 at roughness 1, and is no metal

_WORDS = {
    "floor": "floor flooring ground terrain landscape road street pavement sidewalk path walkway "
    "platform ramp slope deck carpet grass track racetrack",
    "wall": "wall facade partition pillar column cliff",
    "ceiling": "ceiling ceil roof soffit",
    "stair": "stair staircase stairway step tread riser",
    "trim": "trim skirting baseboard cornice molding moulding border kerb curb ledge sill frame "
    "doorframe beam girder rafter rail railing handrail banister balustrade fence",
    "prop": "prop crate barrel chest table chair bench desk shelf bookcase cabinet sofa couch bed "
    "furniture statue vase pot plant tree bush rubble debris container dumpster pallet car truck "
    "vehicle tire tyre wheel lamp lantern torch light sign poster painting clock barrier ladder",
    "door": "door gate hatch",
    "metal": "metal metallic steel iron chrome brass bronze copper aluminium aluminum",
    "glass": "glass pane windowpane windshield windscreen",
    "skin": "skin flesh",
}
_CLASS_OF = {word: name for name, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
# Long enough not to end another word by chance, as "step" ends "footstep" and "rail" "trail".
_JOINED = re.compile(r"[a-z]{3,}(floor|wall|ceiling|stair|crate|barrel)s?")


def words(name: str) -> list[str]:
    """The words of a name: sm, floor and tile for `SM_floorTile.003`."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def _classes_in(name: str) -> tuple[str, ...]:
    found = []
    for word in words(name):
        joined = _JOINED.fullmatch(word)
        stem = joined[1] if joined else word
        if known := _CLASS_OF.get(stem) or _CLASS_OF.get(stem.removesuffix("s")):
            found.append(known)
    return tuple(found)


def role(node: Node) -> str | None:
    """The part that its names give it. The last noun counts: a "WallLamp" is no wall."""
    for name in (node.name, node.mesh.name, node.mesh.material.name):
        roles = [found for found in _classes_in(name) if found not in SUBSTANCES]
        if roles[-2:] == ["wall", "door"]:  # a modular kit's wall, with a hole for one
            return "wall"
        if roles:
            return roles[-1]
    return None


def named_substance(*names: str) -> str | None:
    """Metal, glass or skin, if one of the names says so."""
    found = [found for name in names for found in _classes_in(name) if found in SUBSTANCES]
    return found[-1] if found else None


def liquid(material: Material) -> bool:
    """Whether its name says that it is water, slime, blood or lava."""
    return bool(hint(material.name).liquid)


def substance(material: Material) -> str | None:
    """Metal, glass or skin, if the material's values or its name say so."""
    if material.alpha_mode == "blend" and material.alpha < CLEAR_BELOW_ALPHA:
        return "glass"
    if named := named_substance(material.name):
        return named
    if words(material.name)[-1:] in (["window"], ["windows"]):
        return "glass"
    return "metal" if material.metallic > METAL_ABOVE and material.roughness < MATTE_FROM else None
