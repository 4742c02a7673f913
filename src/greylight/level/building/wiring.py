"""Checks what a level file's entities say of each other, and its `[game]` table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from msgspec.structs import asdict

from greylight.errors import GreylightError, suggest
from greylight.level.faults import Faults
from greylight.level.schema import GameSpec, LevelSpec
from greylight.level.value import Entity, Game
from greylight.tomlcheck import Keys
from greylight.tomlfile import Document


def check_wiring(own: Sequence[Entity], imported: Sequence[Entity], document: Document) -> None:
    """Raises at the first fault of `wired`."""
    wired(dict(enumerate(own)), imported, LevelSpec(), document, Faults())


def wired(
    own: Mapping[int, Entity],
    imported: Sequence[Entity],
    spec: LevelSpec,
    document: Document,
    faults: Faults,
    unbuilt: Collection[str] = (),
) -> tuple[Entity, ...]:
    """Each `key` must name a key, and each `target` something that can be set off.

    `own` is by index in the file. Returns the imported entities, less whatever the source itself
    wired to something that the file has left out. The `unbuilt` have faults of their own.
    """
    by_name = {entity.name: entity for entity in (*own.values(), *imported)}
    keys = {name for name, entity in by_name.items() if entity.kind == "key"}.union(unbuilt)
    workable = {name for name, entity in by_name.items() if entity.can_be_set_off}.union(unbuilt)
    written: list[tuple[Keys, str | None, Sequence[str]]] = [
        (("entity", index), entity.key, entity.targets) for index, entity in own.items()
    ]
    for entity in imported:
        if table := spec.amend.get(entity.name):
            targets = () if table.target is None else entity.targets
            written.append((("amend", entity.name), table.key or None, targets))
    for place, key, names in written:
        if key is not None and key not in keys:
            faults.add(
                f"{document.place(*place, 'key')}: no key is named {key!r}. {suggest(key, keys)}"
            )
        for name in names:
            if name in workable:
                continue
            cause = f"no entity is named {name!r}. {suggest(name, workable)}"
            if name in by_name:
                cause = (
                    f"{name!r} is a {by_name[name].kind} that cannot be set off. "
                    "Name a door, a lift, a lamp, or a wall or prop with `health`."
                )
            faults.add(f"{document.place(*place, 'target')}: {cause}")
    return tuple(_loosened(entity, keys, workable) for entity in imported)


def _loosened(entity: Entity, keys: set[str], workable: set[str]) -> Entity:
    key = entity.key if entity.key in keys else None
    targets = tuple(name for name in entity.targets if name in workable)
    if (key, targets) == (entity.key, entity.targets):
        return entity
    return replace(entity, key=key, targets=targets)


def game_of(spec: GameSpec, document: Document) -> Game:
    if spec.ammo is not None and spec.ammo > spec.max_ammo:
        raise GreylightError(
            f"{document.place('game', 'ammo')}: this is over `max_ammo`, which is "
            f"{spec.max_ammo}. Raise that too."
        )
    return Game(**asdict(spec))
