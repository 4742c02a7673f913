"""A level's materials, and the prompts that they wear: the theme's, changed by the brief's."""

from greylight.level.making.brief import Brief, Coat
from greylight.level.making.catalogue import MATERIALS, ROLES, Theme
from greylight.level.making.layout import Room
from greylight.level.schema import DressSpec, MaterialSpec

PARTS = ("wall", "floor", "ceiling")
LAWN = "open floor"


def material_of(room: Room, part: str, brief: Brief) -> str:
    """For one of `PARTS`, or `LAWN`. A room that the brief dresses apart has its own."""
    return f"{room.name} {part}" if _coats(brief, part, room) else _usual(room, part)


def wardrobe(
    rooms: tuple[Room, ...], used: list[str], brief: Brief, theme: Theme, style: str
) -> tuple[dict[str, MaterialSpec], tuple[DressSpec, ...]]:
    """The tables for the `used` materials."""
    sources: dict[str, tuple[str, list[Coat]]] = {name: (name, []) for name in MATERIALS}
    for room in rooms:
        for part in (*PARTS, LAWN):
            if coats := _coats(brief, part, room):
                sources[material_of(room, part, brief)] = _usual(room, part), coats
    materials, dress = {}, []
    for name, (usual, own) in sources.items():
        if name in used:
            materials[name] = MATERIALS[usual]
        if name in used and usual in theme.prompts:
            prompt = _prompt(*theme.prompts[usual], _coats(brief, usual) + own)
            dress.append(DressSpec(material=name, prompt=prompt, style=style))
    return materials, tuple(dress)


def _usual(room: Room, part: str) -> str:
    return f"fine {part}" if ROLES[room.role].is_fine and part in ("wall", "floor") else part


def _coats(brief: Brief, material: str, room: Room | None = None) -> list[Coat]:
    """Those for this room alone, or else those for all."""
    name, part = room and room.name.rstrip("0123456789 "), material.split()[-1]
    coats = [coat for coat in brief.coats if coat.room == name and coat.on in (None, part)]
    if material == LAWN and room is None:  # "marble floors" do not pave the lawn
        return [coat for coat in coats if not (coat.has_kind or coat.has_colour)]
    return coats


def _prompt(colour: str, material: str, coats: list[Coat]) -> str:
    """The last coat that names a material is the base, and the rest are laid over it."""
    finishes = [coat.words for coat in coats if not coat.has_kind and not coat.has_colour]
    for coat in coats:
        if coat.has_kind:
            colour, material = "", coat.words
        elif coat.has_colour:
            colour = coat.words
    return ", ".join([f"{colour} {material}".strip(), *finishes])
