"""Checks what a level file's entities say of each other, and its `[game]` table."""

from collections.abc import Sequence

from msgspec.structs import asdict

from greylight.errors import GreylightError, suggest
from greylight.level.schema import GameSpec
from greylight.level.value import Entity, Game
from greylight.tomlfile import Document


def check_wiring(own: Sequence[Entity], imported: Sequence[Entity], document: Document) -> None:
    """Each `key` must name a key, and each `target` something that can be set off."""
    by_name = {entity.name: entity for entity in (*own, *imported)}
    keys = [name for name, entity in by_name.items() if entity.kind == "key"]
    workable = {name for name, entity in by_name.items() if entity.can_be_set_off}
    for index, entity in enumerate(own):
        if entity.key is not None and entity.key not in keys:
            raise GreylightError(
                f"{document.place('entity', index, 'key')}: no key is named {entity.key!r}. "
                f"{suggest(entity.key, keys)}"
            )
        for name in entity.targets:
            if name in workable:
                continue
            cause = f"no entity is named {name!r}. {suggest(name, workable)}"
            if name in by_name:
                cause = (
                    f"{name!r} is a {by_name[name].kind} that cannot be set off. "
                    "Name a door, a lift, a lamp, or a wall or prop with `health`."
                )
            raise GreylightError(f"{document.place('entity', index, 'target')}: {cause}")


def game_of(spec: GameSpec, document: Document) -> Game:
    if spec.ammo is not None and spec.ammo > spec.max_ammo:
        raise GreylightError(
            f"{document.place('game', 'ammo')}: this is over `max_ammo`, which is "
            f"{spec.max_ammo}. Raise that too."
        )
    return Game(**asdict(spec))
