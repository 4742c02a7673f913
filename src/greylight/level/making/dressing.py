"""A level's materials, and the prompts that they wear: the theme's, changed by the brief's."""

from greylight.level.making.brief import Brief, Coat
from greylight.level.making.catalogue import MATERIALS, ROLES, Theme
from greylight.level.making.layout import Room
from greylight.level.schema import DressSpec, MaterialSpec

_PARTS = ("wall", "floor", "ceiling")


def room_materials(room: Room, brief: Brief) -> dict[str, str]:
    """For each part of a room. One that the brief dresses apart has materials of its own."""
    return {
        part: f"{room.name} {part}" if _own_coats(room, part, brief) else _usual(room, part)
        for part in _PARTS
    }


def wardrobe(
    rooms: tuple[Room, ...], used: list[str], brief: Brief, theme: Theme, style: str
) -> tuple[dict[str, MaterialSpec], tuple[DressSpec, ...]]:
    """The tables for the `used` materials."""
    sources: dict[str, tuple[str, list[Coat]]] = {name: (name, []) for name in MATERIALS}
    for room in rooms:
        for part in _PARTS:
            if coats := _own_coats(room, part, brief):
                sources[f"{room.name} {part}"] = _usual(room, part), coats
    materials, dress = {}, []
    for name, (usual, own) in sources.items():
        if name not in used:
            continue
        materials[name] = MATERIALS[usual]
        if usual in theme.prompts:
            part = usual.split()[-1]
            coats = [coat for coat in brief.coats if coat.room is None and coat.on in (None, part)]
            if usual == "yard floor":  # "marble floors" do not pave the lawn
                coats = [coat for coat in coats if not (coat.has_kind or coat.has_colour)]
            prompt = _prompt(*theme.prompts[usual], coats + own)
            dress.append(DressSpec(material=name, prompt=prompt, style=style))
    return materials, tuple(dress)


def _usual(room: Room, part: str) -> str:
    return f"fine {part}" if ROLES[room.role].is_fine and part != "ceiling" else part


def _own_coats(room: Room, part: str, brief: Brief) -> list[Coat]:
    name = room.name.rstrip("0123456789 ")
    return [coat for coat in brief.coats if coat.room == name and coat.on in (None, part)]


def _prompt(colour: str, material: str, coats: list[Coat]) -> str:
    """The last coat that names a material is the base, and the rest are laid over it."""
    finishes = [coat.words for coat in coats if not coat.has_kind and not coat.has_colour]
    for coat in coats:
        if coat.has_kind:
            colour, material = "", coat.words
        elif coat.has_colour:
            colour = coat.words
    return ", ".join([f"{colour} {material}".strip(), *finishes])
