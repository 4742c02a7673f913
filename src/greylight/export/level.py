"""`export_level`: a dressed level as a .glb, with its navigation mesh, lightmaps and manifest."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from greylight.export.atlas import mapped_surfaces
from greylight.export.bundle import Places, bundle_at
from greylight.export.corners import laid_corners
from greylight.export.dressing import Progress, dressed_level, silently
from greylight.export.glb import Glb
from greylight.export.lightmaps import Lightmapper, embedded, write_lightmaps
from greylight.export.manifest import Manifest, cloths_of, hashed, manifest_bytes, style_files
from greylight.export.materials import Materials, outfits_of
from greylight.export.navigation import navigation_glb
from greylight.export.objects import objects_of, origin_of
from greylight.export.scene import SceneWriter
from greylight.export.settings import Settings
from greylight.export.tiles import cuts_of
from greylight.export.unlit import folded
from greylight.level.value import Level
from greylight.scene.style import DEFAULT_STYLE, style_name
from greylight.world.navigation.build import navmesh_of


@dataclass(frozen=True)
class Exported:
    manifest: Manifest
    warnings: list[str]


def export_level(
    level: Level, out: Path, settings: Settings, progress: Progress = silently
) -> Exported:
    places, style = Places(out), style_name(settings.style or level.style or DEFAULT_STYLE)
    sources = [*level.files, *style_files(style)]
    pictures = [choice.texture for choice in level.choices if choice.texture]
    places.protect([*sources, *pictures, *([settings.models] if settings.models else [])])
    dressed = dressed_level(level, style, settings.models, progress)
    warnings, cuts = list(dressed.warnings), cuts_of(dressed.mesh, dressed.paints)
    if level.clouds:
        mend = "Write them with `greylight splat convert`."
        warnings.append(f"{level.name}: its splats are left out, but not their collision. {mend}")
    corners, outfits = laid_corners(dressed, cuts), outfits_of(dressed, cuts)
    scene = objects_of(level, origin_of(level, settings.scale, settings.up))
    materials = Materials(glb := Glb(), settings.texture_size, level.seed)
    with bundle_at(places) as bundle:
        lightmaps = navigation = None
        with progress("Navigation", 1):
            navmesh = navmesh_of(level) if settings.navmesh else None
        if navmesh and len(navmesh.bounds):
            bundle.scratch(places.navigation).write_bytes(navigation_glb(level, navmesh))
            navigation = places.name_of(places.navigation)
        if navmesh and not (navigation and navmesh.complete):
            lack = "stops far from the spawns" if navigation else "is left out: it found no floor"
            warnings.append(f"{level.name}: the navigation mesh {lack}.")
        if settings.lighting != "dynamic" and mapped_surfaces(dressed.mesh):
            mapper = Lightmapper(dressed, settings.lightmap_size, settings.paths, progress)
            corners = replace(corners, light_uvs=mapper.atlas.uvs)
            if settings.lighting == "baked":
                lightmaps, light = write_lightmaps(mapper, places, bundle, progress)
                materials.lightmap = embedded(glb, light)
            else:
                corners, materials = folded(mapper, corners, outfits, materials, progress)
        with progress("Writing", sum(1 for _ in scene.below())) as advance:
            writer = SceneWriter(dressed, corners, outfits, materials, settings.lighting)
            writer.write(scene, advance)
            bundle.scratch(places.scene).write_bytes(glb.packed())
        names = [glb.json["materials"][materials.index(outfit)]["name"] for outfit in outfits]
        cloths, models = cloths_of(dressed, names, settings.models)
        manifest = Manifest(
            greylight=version("greylight"), level=level.name, style=Path(style).name,
            seed=level.seed, lighting=settings.lighting, texture_size=settings.texture_size,
            sources=[hashed(path) for path in sources], copyright=scene.extras.get("copyright"),
            cloths=cloths, models=models, scene=places.scene.name, navigation=navigation,
            lightmaps=lightmaps, files=bundle.files,
        )  # fmt: skip
        bundle.scratch(places.manifest).write_bytes(manifest_bytes(manifest))
    return Exported(manifest, warnings)
