"""What one build of a level file keeps for the next."""

from dataclasses import replace

from greylight.level.building.palette import Palette
from greylight.level.building.things import FIXED, Site, build_entity
from greylight.level.faults import Faults
from greylight.level.schema import EntitySpec, LevelSpec, MaterialSpec
from greylight.level.value import Entity, Node
from greylight.tomlfile import Document


class Memory:
    """The entities of the last build, since an edit leaves most of them as they were."""

    def __init__(self) -> None:
        self._materials: dict[str, MaterialSpec] | None = None
        self._palette: Palette | None = None
        self._before: dict[tuple[EntitySpec, str], tuple[Entity, list[Node]]] = {}
        self._now = self._before

    def begin(self, spec: LevelSpec, document: Document, faults: Faults) -> Palette:
        """Entities are kept only with their palette, so that all of one material is one object."""
        palette = Palette(spec.material, document, faults)
        if self._palette and self._materials == spec.material:
            self._palette.document, self._before, self._now = document, self._now, {}
            return self._palette
        self._materials = spec.material
        self._palette, self._before, self._now = palette, {}, {}
        return palette

    def entity(self, spec: EntitySpec, site: Site) -> tuple[Entity, list[Node]]:
        entity, nodes = self._before.get((spec, site.name)) or build_entity(spec, site)
        if entity.id != site.id:
            nodes = [node if node.id == FIXED else replace(node, id=site.id) for node in nodes]
            entity = replace(entity, id=site.id)
        self._now[spec, site.name] = entity, nodes
        return entity, nodes
