"""From a sample of the network to a finished material: pieces, colour, age and weather."""

from dataclasses import replace

import numpy as np

from greylight.arrays import Array
from greylight.materials import coats, damage, forms, litter, masonry, words
from greylight.materials.colour import recoloured, rgb
from greylight.materials.details import DETAILS
from greylight.materials.drawing import Drawing
from greylight.materials.fields import LUMA, TINY, Chance, ramp
from greylight.materials.flow import SIDES, Flow
from greylight.materials.kinds import FINISHES, KINDS, Kind
from greylight.materials.layouts import LAYOUTS
from greylight.materials.maps import Maps
from greylight.materials.pieces import Pieces
from greylight.materials.prompt import Prompt
from greylight.materials.surface import Surface

EARTHY = 0.7  # of a named colour's saturation: red brick is not the red of red paint
DEFAULT_PAINT = "white"
ROUGHNESS_SPREAD = 0.09  # the most that is kept of a scan's, some of which are wild
FORMS = {
    "veins": forms.veins,
    "crags": forms.crags,
    "strata": forms.strata,
    "trowel": forms.trowel,
    "patina": forms.patina,
    "grit": forms.grit,
    "grain": forms.grain,
    "crust": forms.crust,
    "ripples": forms.ripples,
    "gravel": litter.gravel,
    "stones": litter.stones,
    "blades": litter.blades,
}
OVER_PAINT = {  # in the order that they happen
    "cracks": damage.crack,
    "polish": coats.polish,
    "matte": coats.matte,
    "rust": coats.rust,
    "streaks": coats.streak,
    "dirt": coats.soil,
    "moss": coats.moss,
    "wet": coats.wet,
    "snow": coats.snow,
}


def generate(
    prompt: Prompt,
    seed: int,
    size: int,
    flow: Flow,
    drawing: Drawing | None = None,
    size_m: float | None = None,
) -> Maps:
    """The user's own `drawing` takes the layout's place."""
    kind, chance = KINDS[prompt.kind], Chance(seed, size)
    finish, wear = FINISHES[kind.finish], prompt.effects.get("wear", 0.0)
    scan = _scan_for(kind, chance, flow)
    pieces = None
    if drawing:
        pieces, prompt = Pieces.from_labels(drawing.labels), replace(prompt, upright=False)
    elif prompt.layout:
        layout = LAYOUTS[prompt.layout]
        pieces = layout.lay(chance, kind.rows, kind.aspect, finish.uneven, prompt.scale)
    size_m = size_m or kind.size_m * (1 if pieces else prompt.scale)
    jointed = flow.learnt(scan).jointed

    if pieces is None:
        surface = _sampled(flow.sample(scan, seed, size, size_m), kind, chance)
        _colour(surface, prompt, None)
    else:
        edge_m = masonry.outline(pieces, finish, wear, size_m, chance)
        guide = np.where(edge_m > 0, pieces.owner + 1, 0) if jointed else None
        surface = _sampled(flow.sample(scan, seed, size, size_m, guide), kind, chance)
        cut = masonry.shuffled(pieces, chance)
        if not jointed:
            surface.rearrange(cut)
        surface.face = ramp(edge_m, -0.7 * surface.pixel_m, 0.7 * surface.pixel_m)
        if kind.facets_mm:
            masonry.split(surface, cut, kind.facets_mm)
        if jointed:
            masonry.even_hue(surface, pieces)
        _colour(surface, prompt, pieces)
        masonry.tint(surface, pieces, finish)
        if prompt.joint_colour or not jointed:
            masonry.grout(surface, _named(prompt.joint_colour or finish.grout))
        masonry.carve(surface, pieces, edge_m, finish, wear)
    if drawing:
        surface.height += size_m * drawing.relief
    if prompt.detail:
        DETAILS[prompt.detail](surface, pieces)
    labels = None if pieces is None else np.where(surface.face > 0.5, pieces.owner + 1, 0)
    if prompt.upright:
        surface.transpose()
        labels = None if labels is None else labels.T
    shuffles = pieces is None and not prompt.detail
    return replace(_aged(surface, prompt), pieces=labels, shuffles=shuffles)


def retouch(maps: Maps, prompt: Prompt, seed: int) -> Maps:
    """The prompt's colour, age and weather on maps that came from elsewhere."""
    surface = Surface.of(maps, Chance(seed, len(maps.height)))
    _colour(surface, prompt, None)
    return _aged(surface, prompt)


def _scan_for(kind: Kind, chance: Chance, flow: Flow) -> str:
    """The seed's pick. Weights that have not learnt that one give another of the kind's."""
    picked = kind.scans[int(chance.even("scan", 1)[0] * len(kind.scans))]
    return next((scan for scan in (picked, *kind.scans) if scan in flow.scans), picked)


def _sampled(maps: Maps, kind: Kind, chance: Chance) -> Surface:
    surface = Surface.of(maps, chance)
    if kind.upright:
        surface.transpose()
    surface.height *= kind.relief
    marks = surface.roughness - surface.roughness.mean()
    spread = min(ROUGHNESS_SPREAD, kind.roughness / 5)
    surface.roughness = kind.roughness + marks * min(1.0, spread / (float(marks.std()) + TINY))
    if kind.metallic is not None:
        surface.metallic[:] = kind.metallic
    if kind.contrast != 1:
        mean = surface.albedo.mean((0, 1)) + TINY
        surface.albedo = mean * (np.maximum(surface.albedo, 0) / mean) ** kind.contrast
    if kind.colour:
        surface.albedo = recoloured(surface.albedo, rgb(kind.colour), surface.face)
    if chance.size > SIDES[-1]:
        forms.tooth(surface, kind.roughness**2)
    for name, amount in kind.forms.items():
        FORMS[name](surface, amount)
    return surface


def _named(colour: str) -> Array:
    return rgb((words.COLOUR_WORDS | words.METAL_WORDS).get(colour, colour))


def _paint_colour(prompt: Prompt) -> str | None:
    """The colour of the paint, if there is any. A metal can take a colour in no other way."""
    first = prompt.colours[0] if prompt.colours else None
    if prompt.effects.get("paint"):
        return prompt.paint_colour or first or DEFAULT_PAINT
    is_metal = (KINDS[prompt.kind].metallic or 0) > 0
    is_own = first in (*words.METAL_WORDS, "grey", "gray") or len(prompt.colours) > 1
    return first if is_metal and not is_own else None


def _colour(surface: Surface, prompt: Prompt, pieces: Pieces | None) -> None:
    """The pieces take the colours, and the joints keep theirs."""
    is_painted = _paint_colour(prompt) is not None
    names = () if is_painted and not prompt.paint_colour else prompt.colours
    shares = [surface.face]
    if pieces is not None and (len(names) > 1 or prompt.layout == "checker"):
        odd = pieces.each(surface.chance, "odd") > 0.2 if pieces.odd is None else pieces.odd
        shares = [surface.face * ~odd, surface.face * odd]
        names = names or ("white", "black")
        names = (*names, "black" if names[0] == "white" else "white")[:2]
    for name, share in zip(names, shares, strict=False):
        colour = _named(name)
        if name in words.COLOUR_WORDS and not KINDS[prompt.kind].vivid:
            earthy = colour**EARTHY
            colour = earthy * float(colour @ LUMA) / float(earthy @ LUMA)
        surface.albedo = recoloured(surface.albedo, colour, share)
    if not is_painted:
        mean = float((surface.albedo @ LUMA).mean())
        surface.shade(1 + (_shade_for(prompt, mean) - 1) * surface.face)


def _shade_for(prompt: Prompt, lightness: float) -> float:
    """The prompt's shade, held back where it would burn a light surface out."""
    return prompt.shade / (1 + max(prompt.shade - 1, 0) * lightness)


def _aged(surface: Surface, prompt: Prompt) -> Maps:
    effects = prompt.effects
    if effects.get("pits"):
        damage.pit(surface, effects["pits"])
    if effects.get("wear"):
        damage.wear(surface, effects["wear"])
    if paint := _paint_colour(prompt):
        colour = _named(paint) * _shade_for(prompt, float(_named(paint) @ LUMA))
        coats.paint(surface, colour, effects.get("peel", 0.0), effects.get("wear", 0.0))
    for name, step in OVER_PAINT.items():
        if effects.get(name):
            step(surface, effects[name])
    return surface.maps()
