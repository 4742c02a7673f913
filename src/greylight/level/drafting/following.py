"""Makes an edit, and what follows from it for the wiring and choices that go by name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from greylight.errors import GreylightError
from greylight.level.drafting.text import Data, Text
from greylight.level.levelfile import numbered
from greylight.level.value import Entity
from greylight.tomlcheck import Keys
from greylight.wording import counted

LISTS = ("room", "entity")


class Change(Protocol):
    @property
    def op(self) -> str: ...
    @property
    def path(self) -> Keys: ...
    @property
    def value(self) -> Any: ...


@dataclass(frozen=True)
class Named:
    kind: str  # "room" for a room
    name: str
    is_given: bool  # else it is numbered


Fates = dict[str, Named | None]  # by old name: what it is called now, or None if it is gone


def tables_of(data: Data, key: str) -> list[Data]:
    """A list of tables, from data of any shape. Whatever is no table counts as an empty one."""
    tables = data.get(key)
    return [t if isinstance(t, dict) else {} for t in tables] if isinstance(tables, list) else []


def names_of(data: Data, table: str, imported: Sequence[Entity]) -> list[Named]:
    """As building the level would give them. `imported` is all of the source's entities."""
    wanted = [
        (_text(each.get("name")), table if table == "room" else str(each.get("kind", table)))
        for each in tables_of(data, table)
    ]
    names = numbered(wanted, [e.name for e in _kept(data, imported)] if table == "entity" else ())
    return [Named(kind, n, bool(given)) for n, (given, kind) in zip(names, wanted, strict=True)]


def apply(text: Text, changes: Sequence[Change], imported: Sequence[Entity]) -> list[str]:
    """Returns a sentence on each thing that went with something removed."""
    before = text.data
    origins: dict[Keys, list[int | None]] = {
        (table,): list(range(len(tables_of(before, table)))) for table in LISTS
    }
    for change in changes:
        path = change.path
        if change.op == "set":
            text.set(path, change.value)
        elif change.op == "unset":
            text.unset(path)
        elif change.op == "insert":
            text.insert(path, change.value)
            origins.get(path[:-1], []).insert(int(path[-1]), None)
        else:
            text.remove(path)
            if path[:-1] in origins:
                del origins[path[:-1]][int(path[-1])]
        if path in origins:  # a whole list was replaced, so its order is all there is to go by
            count = len(tables_of(text.data, str(path[0])))
            origins[path] = [*origins[path], *[None] * count][:count]
    if not any(_may_rename(change.path) for change in changes):
        return []
    choices = wires = effects = 0
    for table in LISTS:
        old, fates = _fates(text, table, before, origins[table,], imported)
        if fates:
            choices += _follow_choices(text, old, fates)
        if fates and table == "entity":
            wires, effects = _follow_wiring(text, fates, imported), _follow_effects(text, fates)
    return [
        f"{counted(count, noun)} went with it."
        for count, noun in ((wires, "link"), (choices, "material choice"), (effects, "effect"))
        if count
    ]


def _may_rename(path: Keys) -> bool:
    return path[0] == "omit" or (path[0] in LISTS and path[2:] in ((), ("name",), ("kind",)))


def _fates(
    text: Text, table: str, before: Data, origins: list[int | None], imported: Sequence[Entity]
) -> tuple[list[Named], Fates]:
    """First writes down each numbered name that is in use and would shift."""
    old = names_of(before, table, imported)
    owner = _owner_among(old)
    used = {named.name for _, named, _ in _choices(text.data, owner)}
    if table == "entity":
        used |= {name for _, _, names in _wires(text.data, imported) for name in names}
        used |= {name for _, name in _effects(text.data)}
    survivors = [(index, old[at]) for index, at in enumerate(origins) if at is not None]
    while True:
        new = names_of(text.data, table, imported)
        given = {named.name for named in new if named.is_given}
        shifted = [
            (index, was.name)
            for index, was in survivors
            if not (was.is_given or new[index].is_given or was.name in given)
            and was.kind == new[index].kind
            and new[index].name != was.name in used
        ]
        if not shifted:
            break
        for index, name in shifted:
            text.set((table, index, "name"), name)

    staying = {was.name for index, was in survivors if new[index].name == was.name}
    held = staying | given
    fates: Fates = {was.name: None for was in old if was.name not in held}
    if table == "entity":
        sourced = {entity.name for entity in _kept(text.data, imported)}
        fates |= {e.name: None for e in _kept(before, imported) if e.name not in sourced}
        fates = {name: None for name in fates if name not in given and name not in sourced}
        old += [Named(e.kind, e.name, True) for e in imported if e.name in fates]
        staying |= sourced
    for index, was in survivors:
        now = new[index]
        if now.name != was.name:
            is_robbed = (
                not (was.is_given or now.is_given) and was.name in used and was.name in given
            )
            if is_robbed or now.name in staying:
                name = was.name if is_robbed else now.name
                raise GreylightError(f"{name!r} is already a name in this level. Choose another.")
        if was.name in fates or (now.name == was.name and now.kind != was.kind):
            fates[was.name] = now
    return old, fates


def _follow_choices(text: Text, old: list[Named], fates: Fates) -> int:
    removed = 0
    for index, was, part in reversed(list(_choices(text.data, _owner_among(old)))):
        if now := fates.get(was.name):
            text.set(("dress", index, "object"), f"{now.kind}:{now.name}{part}")
        elif was.name in fates:
            text.remove(("dress", index))
            removed += 1
    return removed


def _follow_wiring(text: Text, fates: Fates, imported: Sequence[Entity]) -> int:
    removed = 0
    for place, key, names in list(_wires(text.data, imported)):
        now = [fates.get(name, Named("", name, True)) for name in names]
        kept = [named.name for named in now if named]
        if kept == names:
            continue
        removed += len(names) - len(kept)
        path, is_amended = (*place, key), place[0] == "amend"
        if not kept and is_amended and text.get(path) is None:
            continue  # the source's own wiring lets go by itself
        if not kept:
            text.set(path, ("" if key == "key" else []) if is_amended else None)
        else:
            is_list = kept[1:] or isinstance(text.get(path), list)
            text.set(path, kept if is_list else kept[0])
    return removed


def _follow_effects(text: Text, fates: Fates) -> int:
    """One that only lost its `when` would be on for ever, so it goes whole."""
    removed = 0
    for place, name in reversed(list(_effects(text.data))):
        if now := fates.get(name):
            text.set((*place, "when"), now.name)
        elif name in fates:
            text.remove(place)
            removed += 1
    return removed


def _effects(data: Data) -> Iterator[tuple[Keys, str]]:
    """Each effect on splats that follows an entity, with that entity's name."""
    for index, cloud in enumerate(tables_of(data, "splats")):
        for number, effect in enumerate(tables_of(cloud, "effect")):
            if name := _text(effect.get("when")):
                yield ("splats", index, "effect", number), name


def _owner_among(named: list[Named]) -> Callable[[str], Named | None]:
    return {f"{each.kind}:{each.name}": each for each in named}.get


def _choices(data: Data, owner: Callable[[str], Named | None]) -> Iterator[tuple[int, Named, str]]:
    """Each choice for an object, with whose that is and the rest of its name, such as "/floor"."""
    for index, table in enumerate(tables_of(data, "dress")):
        node = _text(table.get("object")) or ""
        if named := owner(node) or owner(node.rpartition("/")[0]):
            yield index, named, node[len(named.kind) + 1 + len(named.name) :]


def _wires(data: Data, imported: Sequence[Entity]) -> Iterator[tuple[Keys, str, list[str]]]:
    """Each `key` and `target`: its table, which of the two it is, and the names that it gives."""
    tables: list[tuple[Keys, Data]] = [
        (("entity", index), table) for index, table in enumerate(tables_of(data, "entity"))
    ]
    amends = data.get("amend", {})
    for entity in _kept(data, imported) if isinstance(amends, dict) else ():
        if isinstance(amend := amends.get(entity.name, {}), dict):
            own = {"key": entity.key, "target": list(entity.targets)}
            tables.append((("amend", entity.name), own | amend))
    for place, table in tables:
        for key in ("key", "target"):
            names: list[Any] = v if isinstance(v := table.get(key), list) else [v]
            if names and all(map(_text, names)):
                yield place, key, names


def _kept(data: Data, imported: Sequence[Entity]) -> list[Entity]:
    omit = data.get("omit")
    omitted = set(map(_text, omit)) if isinstance(omit, list) else set()
    return [entity for entity in imported if entity.name not in omitted]


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
