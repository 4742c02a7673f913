"""Which entities are in the game, and the TrenchBroom group or layer that each is in.

Each copy of a linked group is written out in full, so it needs nothing more.
"""

from collections.abc import Sequence

from greylight import limits
from greylight.level.importing.builder import LevelBuilder
from greylight.level.quake.source import MapEntity
from greylight.wording import excerpt

WORLD = "world"
_NOT_ON_NORMAL, _NOT_IN_DEATHMATCH = 512, 2048  # spawnflags
_OMITTED = "_tb_layer_omit_from_export"


def in_play(entities: Sequence[MapEntity], builder: LevelBuilder) -> dict[MapEntity, str]:
    """Those of a game on normal skill, or else of a deathmatch, each with its group's name."""
    folders = {e.text("_tb_id"): e for e in entities if e.text("_tb_type") and e.text("_tb_id")}
    world = next((e for e in entities if e.classname == "worldspawn"), MapEntity(0))
    classnames = {entity.classname for entity in entities}
    is_deathmatch = "info_player_deathmatch" in classnames and "info_player_start" not in classnames
    flag = _NOT_IN_DEATHMATCH if is_deathmatch else _NOT_ON_NORMAL
    kept, omitted, unplayed = {}, 0, 0
    for entity in entities:
        chain = _folders_around(entity, folders, builder)
        layer = chain[-1] if chain and chain[-1].text("_tb_type") == "_tb_layer" else world
        if layer.number(_OMITTED):
            omitted += 1
            if entity is world:  # its keys are the whole map's
                kept[MapEntity(world.line, world.keys)] = WORLD
        elif entity.has_flag(flag) and entity is not world:
            unplayed += 1
        else:
            kept[entity] = _name(chain[0]) if chain else WORLD
    if omitted:
        builder.note("skipped", f"Entities in layers that are omitted from export: {omitted:,}.")
    if unplayed:
        game = "deathmatch" if is_deathmatch else "a game on normal skill"
        builder.note("skipped", f"Entities whose spawnflags keep them out of {game}: {unplayed:,}.")
    return kept


def _folders_around(
    entity: MapEntity, folders: dict[str, MapEntity], builder: LevelBuilder
) -> list[MapEntity]:
    """From the innermost, which may be the entity itself."""
    chain = [entity] if entity.text("_tb_type") else []
    inner = entity
    while outer := folders.get(inner.text("_tb_group", "_tb_layer")):
        chain.append(inner := outer)
        if len(chain) > limits.MAX_GROUP_DEPTH:
            cause = f"groups are nested over {limits.MAX_GROUP_DEPTH} deep, or in a ring"
            raise builder.error(f"line {entity.line}", cause, "Ungroup some.")
    return chain


def _name(folder: MapEntity) -> str:
    """With TrenchBroom's own number, which lasts: copies of a group share their name."""
    return excerpt(f"{folder.text('_tb_name') or 'group'} {folder.text('_tb_id')}".strip())
