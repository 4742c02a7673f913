"""An artist's choices in a level file: its `style`, `strength` and `[[dress]]` tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from os.path import realpath
from pathlib import Path

from greylight.errors import GreylightError, suggest
from greylight.files import beside, is_remote
from greylight.level.building.palette import parse_tint
from greylight.level.faults import Faults
from greylight.level.schema import DressSpec, LevelSpec
from greylight.level.value import SURFACE_CLASSES, Choice, Node, Note, Tuning
from greylight.tomlfile import Document


@dataclass(frozen=True)
class Direction:
    """All that the art panel can change. The fields are `Level`'s."""

    style: str | None = None
    strength: float | None = None
    choices: tuple[Choice, ...] = ()


def read_direction(
    spec: LevelSpec, document: Document, folder: Path, faults: Faults | None = None
) -> Direction:
    """With every path made absolute against `folder`."""
    faults, choices, style = faults or Faults(), [], None
    for index, dress in enumerate(spec.dress):
        with faults.caught(("dress", index)):
            choices.append(_choice(dress, index, document, folder))
    with faults.caught():
        style = _style(spec.style, folder, document.place("style"))
    return Direction(style, spec.strength, tuple(choices))


def is_style_file(style: str) -> bool:
    return style.lower().endswith(".toml")


def unmatched(choices: Sequence[Choice], nodes: Sequence[Node], document: Document) -> list[Note]:
    """A warning for each choice that no node can match, as after a model's parts are renamed."""
    if not choices:
        return []
    by_name = {node.name: node for node in nodes}
    kinds = {(node.mesh.material.name, node.surface_class): node for node in nodes}
    materials = {material for material, _ in kinds}
    notes = []
    for index, choice in enumerate(choices):
        if choice.node is not None and choice.node not in by_name:
            why = f"no object is called {choice.node!r}. {suggest(choice.node, by_name)}"
        elif choice.material is not None and choice.material not in materials:
            why = f"no material is called {choice.material!r}. "
            why += suggest(choice.material, materials)
        elif not any(
            choice.material in (None, node.mesh.material.name)
            and (
                choice.surface_class is None or node.surface_class in (choice.surface_class, "none")
            )
            for node in ([by_name[choice.node]] if choice.node else kinds.values())
        ):
            why = "no surface has all that it names. Leave out `material` or `class`."
        else:
            continue
        notes.append(Note("warning", f"{document.place('dress', index)} matches nothing: {why}"))
    return notes


def _style(style: str | None, folder: Path, where: str) -> str | None:
    # Resolved, because styles are compared by their paths. `resolve` would raise for a loop.
    is_path = style and (is_style_file(style) or is_remote(style))
    return realpath(beside(folder, style, where)) if style and is_path else style


def _choice(spec: DressSpec, index: int, document: Document, folder: Path) -> Choice:
    def place(*keys: str) -> str:
        return document.place("dress", index, *keys)

    if spec.surface_class not in (None, *SURFACE_CLASSES[1:]):
        raise GreylightError(
            f"{place('class')}: {spec.surface_class!r} is not a surface class. "
            f"{suggest(str(spec.surface_class), SURFACE_CLASSES[1:])}"
        )
    if spec.node is None and spec.material is None and spec.surface_class is None:
        raise GreylightError(
            f"{place()}: it names no surface. Add `object`, `material` or `class`."
        )
    if spec.prompt is None and spec.texture is None and spec.seed is None:
        raise GreylightError(f"{place()}: it changes nothing. Add `prompt`, `texture` or `seed`.")
    if spec.prompt is not None and spec.texture is not None:
        raise GreylightError(f"{place('texture')}: there is a `prompt` too. Remove one of them.")
    if spec.locked and spec.style is not None:
        raise GreylightError(
            f"{place('locked')}: a locked choice holds in every style. Remove `style` or `locked`."
        )
    if spec.locked is False and spec.style is None:
        raise GreylightError(
            f"{place('locked')}: a choice that is not locked holds in one style. Name it: "
            'style = "dungeon".'
        )
    tuning = Tuning(**{key: getattr(spec, key) for key in vars(Tuning())})
    if tuning != Tuning() and spec.prompt is None and spec.texture is None:
        key = next(key for key, value in vars(tuning).items() if value is not None)
        raise GreylightError(
            f"{place(key)}: it changes the table's own material. Add `prompt` or `texture`."
        )
    if spec.color is not None:
        parse_tint(spec.color, place("color"))
    return Choice(
        spec.node,
        spec.material,
        spec.surface_class,
        spec.prompt,
        Path(realpath(beside(folder, spec.texture, place("texture")))) if spec.texture else None,
        spec.seed,
        _style(spec.style, folder, place("style")),
        tuning,
    )
