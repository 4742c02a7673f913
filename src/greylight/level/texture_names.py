"""What a Doom or Quake texture's name says of its surface: BRICK7, STEP1, wizwood1_5, *lava1.

The names are abbreviations run together, so they are searched for fragments and not for words.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

from greylight.arrays import Vec3
from greylight.level.value import Material

_SHADE_SPREAD = 0.24  # two textures of one substance differ by up to this share in lightness
_DYE_SHARE = 0.6  # of a named colour in the mix; the rest is the substance's own
LAMP_GLOW = 2.5  # times a texture's colour: a little over white at usual exposures
_LIQUID_ROUGHNESS = 0.12


@dataclass(frozen=True)
class Hint:
    surface_class: str  # one of `SURFACE_CLASSES`; "none" where the name does not say
    substance: str  # a word that styles know, such as "brick" or "wood"; or ""
    color: Vec3  # linear
    roughness: float = 1.0
    glow: float = 0.0  # it gives off this many times its colour
    liquid: str = ""  # "water", "slime", "blood" or "lava"

    def class_on(self, shape: str) -> str:
        """Its class on a known "floor", "wall" or "ceiling": FLOOR4_8 overhead is a ceiling."""
        says_more = self.surface_class not in ("none", "floor", "wall", "ceiling")
        return self.surface_class if says_more else shape


# In each table the first line that matches wins.
_LIQUIDS: dict[str, tuple[str, Vec3, float]] = {  # pattern, colour, glow
    "lava": (r"lava|magma|firemag|firelav|^lfall", (0.9, 0.2, 0.02), 1.6),
    "slime": (r"nukage|^sfall|acid|^slime0[1-8]|^\*.*(slime|goo|tox)", (0.12, 0.36, 0.04), 0.3),
    "blood": (r"^blood\d|^bfall|^\*.*blood", (0.26, 0.015, 0.015), 0.0),
    "water": (r"^[fs]water|^wfall|^water\d*$|^\*", (0.04, 0.13, 0.19), 0.0),
}
_SUBSTANCES: dict[str, tuple[str, Vec3]] = {
    "glass": (r"glass|window", (0.55, 0.68, 0.72)),
    "crate": (r"crat|crtiny", (0.4, 0.28, 0.15)),
    "wood": (r"wood|plank|bark|^pan(bord|case|el|book)", (0.3, 0.18, 0.09)),
    "skin": (r"skin|flesh|meat|^sks|sp_face|sp_dude", (0.45, 0.2, 0.16)),
    "brick": (r"bri[ck]|br[bo]?k|dbri|mosbk|^city", (0.4, 0.24, 0.17)),
    "marble": (r"marb", (0.36, 0.44, 0.37)),
    "cobble": (r"cobbl", (0.34, 0.33, 0.31)),
    "rock": (r"rock|rck|cliff|ashwall|zimmer|crackle|cave", (0.3, 0.26, 0.22)),
    "stone": (r"ston|^gst|sp_hot|^dem\d|^wiz\d|^dung|^wall\d", (0.4, 0.39, 0.35)),
    "concrete": (r"conc|cement|^gr[ae]y", (0.46, 0.46, 0.44)),
    "plaster": (r"stucco|plast", (0.6, 0.55, 0.45)),
    "grass": (r"grass|lawn|moss", (0.13, 0.24, 0.06)),
    "dirt": (r"dirt|drt|mud|ground", (0.24, 0.17, 0.1)),
    "sand": (r"sand", (0.58, 0.47, 0.28)),
    "gravel": (r"gravel", (0.33, 0.32, 0.3)),
    "asphalt": (r"asphalt|road", (0.13, 0.13, 0.14)),
    "rust": (r"rust", (0.3, 0.15, 0.08)),
    "grate": (r"grate|grill|vent|^midbars|^midspace", (0.22, 0.23, 0.24)),
    "metal": (
        r"metal|metl|met(?![a-z])|steel|iron|silver|shawn|bronze|copper|^cop\d|pipe|^plat|trak",
        (0.33, 0.34, 0.36),
    ),
    "tile": (r"(?<!comp)tile", (0.48, 0.48, 0.46)),
}
_ROLES = {
    "door": r"door(?!trak|stop|red|blu|yel|frame)|^dr\d",
    "stair": r"step|stair",
    "prop": r"crat|crtiny|barrel|^comp(?!span|blue)|^sw[12]|button|btn|switch",
    "trim": r"trim|supp|suprt|door|bord|edge|rail|beam|girder",
    "ceiling": r"ceil|roof",
    "floor": r"floor|flo?r|ground|grass|lawn",
    "wall": r"wall|wal$|bri[ck]|^star[tgb]|^city",
}
_LAMP = r"lite|light|lamp|(?<![a-z])lit(?![a-z])|^exitsign"
_DYES: dict[str, Vec3] = {
    r"red|rdfb|hot": (0.5, 0.06, 0.04),
    r"blu": (0.08, 0.16, 0.5),
    r"yel|gold": (0.62, 0.46, 0.06),
    r"grn|gree?n|vine|nuke": (0.15, 0.28, 0.1),
    r"brown|brn|bronze": (0.3, 0.2, 0.11),
    r"(?<![a-z]s)tan": (0.5, 0.39, 0.25),
    r"blak|black|blk": (0.05, 0.05, 0.055),
    r"tek|tech|comp": (0.2, 0.25, 0.29),
}
_BY_ROLE: dict[str, Vec3] = {
    "door": (0.3, 0.36, 0.44),
    "trim": (0.3, 0.29, 0.28),
    "floor": (0.36, 0.36, 0.37),
    "stair": (0.4, 0.38, 0.35),
}
_PLAIN: Vec3 = (0.48, 0.47, 0.44)
_LAMPLIGHT: Vec3 = (0.9, 0.84, 0.7)


@lru_cache(maxsize=4096)
def hint(name: str) -> Hint:
    """All that a name suggests. Case, folders and an animation's `+0` make no difference."""
    stem = re.sub(r"^(\+.|\{)", "", name.lower().rpartition("/")[2])
    stem = re.sub(r"^[#!]", "*", stem)  # a file's name cannot hold Quake's mark of a liquid
    for liquid, (pattern, color, glow) in _LIQUIDS.items():
        if re.search(pattern, stem):
            return Hint("none", "", color, _LIQUID_ROUGHNESS, glow, liquid)
    dye = next((color for pattern, color in _DYES.items() if re.search(pattern, stem)), None)
    if re.search(_LAMP, stem) and not re.search(r"crat", stem):
        pale = dye is None or bool(re.search(r"tek|tech", stem))
        color = _LAMPLIGHT if pale or dye is None else _scaled(dye, 0.9 / max(dye))
        return Hint("trim", "", color, 0.4, LAMP_GLOW)
    role = next((role for role, pattern in _ROLES.items() if re.search(pattern, stem)), "none")
    substance, color = next(
        (
            (word, color)
            for word, (pattern, color) in _SUBSTANCES.items()
            if re.search(pattern, stem)
        ),
        ("", _BY_ROLE.get(role, _PLAIN)),
    )
    if dye is not None:
        red, green, blue = (a + (b - a) * _DYE_SHARE for a, b in zip(color, dye, strict=True))
        color = red, green, blue
    shade = 1 + _SHADE_SPREAD * (crc32(stem.encode(errors="replace")) % 256 / 255 - 0.5)
    is_class = substance in ("metal", "glass", "skin") and role not in ("door", "stair")
    roughness = {"metal": 0.55, "marble": 0.4, "glass": 0.1}.get(substance, 1.0)
    return Hint(substance if is_class else role, substance, _scaled(color, shade), roughness)


def material(name: str) -> Material:
    """An opaque greybox material that bears the texture's name."""
    said = hint(name)
    return Material(name, said.color, said.roughness, emissive=_scaled(said.color, said.glow))


def label(name: str) -> str:
    """For the last part of a node's name, where styles look for words: "GSTONE1 (stone)"."""
    word = hint(name).substance
    return f"{name} ({word})" if word else name


def _scaled(color: Vec3, factor: float) -> Vec3:
    return color[0] * factor, color[1] * factor, color[2] * factor
