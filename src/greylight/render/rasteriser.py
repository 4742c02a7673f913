"""The passes of a frame, in order: shadows, G-buffer, guide, lit picture, overlays, film."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
import wgpu

from greylight.arrays import Array
from greylight.level.value import Level, Texture
from greylight.render import device as gpu
from greylight.render import pipelines, tones
from greylight.render.casting import Casters
from greylight.render.edges import Edges
from greylight.render.figures import Figures
from greylight.render.lamps import LampBuffers, mirror_poses
from greylight.render.marks import MarkIndex
from greylight.render.meshes import Batch, Layer, Meshes
from greylight.render.pictures import WHITE
from greylight.render.pipelines import Lighting, Pipeline
from greylight.render.rack import Dress, Rack, Stains
from greylight.render.shadows import Shadows
from greylight.render.sheet import Sheet, cover
from greylight.render.transfer import Stream
from greylight.render.view import UNGRADED, Air, View
from greylight.scene.edits import halves_of
from greylight.scene.lamps import Reach, lamp_table, lamp_tints
from greylight.scene.mesh import SceneMesh
from greylight.scene.paint import Paint, own_paints
from greylight.stopwatch import stage

Drawing: TypeAlias = wgpu.GPURenderPassEncoder
IndirectLight = Callable[[Array], Array]
"""From the guide's texels to those of the indirect light: see `texels`."""


@dataclass(frozen=True, eq=False)
class Coat:
    """One way to paint the level and fill its air."""

    paint: wgpu.GPUBuffer
    air: Air
    lamps: Array  # their table, in the air's colours
    glossy: bool
    detailed: bool
    surfaces: dict[Texture, tuple[bool, bool]]  # by picture: whether it shows, and a cloth does
    dress: Dress | None

    def pipeline(self, batch: Batch) -> Pipeline:
        textured, clothed = self.surfaces[batch.picture]
        if self.detailed:
            return pipelines.dressed(textured, batch.cut_out, clothed)
        return pipelines.surface(textured, batch.cut_out)

    def tone_pipeline(self, batch: Batch) -> Pipeline:
        textured, clothed = self.surfaces[batch.picture]
        return tones.fine(self.detailed, textured, batch.cut_out, clothed and self.detailed)


class Rasteriser:
    def __init__(
        self, level: Level, mesh: SceneMesh, reach: Reach, plain_air: Air,
        stains: Callable[[], Stains], earlier: "Rasteriser | None" = None,
    ) -> None:  # fmt: skip
        """`earlier` drew the level before an edit. It hands on what it holds, and draws no more."""
        halves, self._grid, self._stains = halves_of(mesh), reach.grid, stains
        self._meshes, self._edges = Meshes(mesh, halves), Edges(mesh, halves)
        # A GPU draws hidden triangles faster than the CPU can find them.
        self._sifts = gpu.device().adapter.info["adapter_type"] == "CPU"
        self._lamps = LampBuffers(level, reach.grid)
        self._rack: Rack = earlier._rack if earlier else Rack()
        self.plain = self.coat(own_paints(mesh), plain_air, self._rack)
        self._shadows: Shadows = Shadows(
            Casters(level, self._meshes, self.plain.paint), self._lamps.positions, reach,
            mesh.bounds, plain_air.to_sun, earlier._shadows if earlier else None,
        )  # fmt: skip
        self._mirror_poses = mirror_poses(level, reach)
        self._streams: dict[Layer, tuple[Stream, Stream]] = {}
        self._marks, self._mark_stream = MarkIndex(), Stream(wgpu.BufferUsage.VERTEX)
        self._figures = Figures()
        self._rain_stream = Stream(wgpu.BufferUsage.VERTEX)

    @property
    def settled(self) -> bool:
        return self._shadows.lamps.settled

    def coat(self, paints: list[Paint], air: Air, rack: Rack) -> Coat:
        """The rack's earlier coats are then out of date."""
        glossy = any(p.roughness < 1 or p.metallic or p.wet or p.cloth for p in paints)
        detailed = any(paint.detailed for paint in paints)
        wearers = defaultdict(list)
        for paint, surface in zip(paints, self._meshes.mesh.surfaces, strict=True):
            wearers[surface.material.color_texture or WHITE].append(paint)
        surfaces = {
            picture: (
                picture is not WHITE and not all(paint.cloth for paint in own),
                any(paint.clothed for paint in own),
            )
            for picture, own in wearers.items()
        }
        mesh = self._meshes.mesh
        dress = Dress(rack, mesh, paints, self._stains) if detailed or air.clouds else None
        lamps = self._lamps.lamps
        painted = self._meshes.painted(paints, lamp_tints(lamps, air.lamps))
        return Coat(painted, air, lamp_table(lamps, air.lamps), glossy, detailed, surfaces, dress)

    def new_sheet(self, size: tuple[int, int]) -> Sheet:
        shadows = self._shadows.lamps.map, self._shadows.sun.map, gpu.sampler(compare=True)
        return Sheet(size, (self._lamps.table, self._lamps.lists, *shadows))

    def draw(
        self, sheet: Sheet, view: View, coat: Coat, wait: bool,
        indirect: IndirectLight | None = None, rain: Array | None = None,
    ) -> None:  # fmt: skip
        """Draw into a sheet, with the constant ambient unless `indirect` gives better."""
        dress = coat.dress.laid() if coat.dress else None
        self._lamps.update(view.eye, view.snapshot.broken, coat.lamps)
        sheet.lighting = self._lighting(coat, hinted=indirect is not None)

        encoder = gpu.device().create_command_encoder()
        drawing = gpu.begin(encoder, sheet.gbuffer, sheet.depth, clear=True, window=view.window)
        drawing.set_bind_group(0, sheet.view_group)
        if dress:
            drawing.set_vertex_buffer(3, dress[0])
            drawing.set_bind_group(2, dress[1])
        self._draw_layer(drawing, self._meshes.solid, view, coat, coat.pipeline)
        to_sun = coat.air.to_sun if sheet.lighting.SUN else None
        self._figures.pose(view, to_sun, self._shadows.sun.axes)
        self._figures.describe(drawing)
        drawing.end()
        if indirect:
            drawing = gpu.begin(encoder, sheet.guide)
            cover(drawing, pipelines.guide(sheet.lighting), sheet.light_group)
            drawing.end()
            sheet.guide_readback.request(encoder)
        # Recorded last, when the screen says what is hidden, but run first.
        sunny = any(coat.air.sun_lux + self.plain.air.sun_lux)
        with stage("shadows"):
            self._shadows.update(view.poses, view.planes, view.screen, sunny, wait)
        uniform = view.uniform(coat.air, self.plain.air, sheet.block, self._grid, self._shadows)
        gpu.device().queue.write_buffer(sheet.uniform, 0, uniform)
        gpu.submit(encoder)

        # The rest is recorded while the device works, though it runs only once its light is known.
        lines = np.concatenate([self._edges.lines(view.screen, view.poses), self._figures.lines])
        sheet.edges.write(lines)
        sheet.edge_vertices = len(lines)
        encoder = gpu.device().create_command_encoder()
        if view.window:
            gpu.begin(encoder, sheet.lit, clear=True).end()
        else:
            sheet.light(encoder)
        self._overlay(encoder, sheet, view, coat, rain)
        sheet.develop(encoder, coat.air.grade != UNGRADED, view.window)
        commands = encoder.finish()
        if indirect:
            with stage("g-buffer"):
                guide = sheet.guide_readback.collect()
            sheet.write_indirect(indirect(guide))
        gpu.device().queue.submit([commands])

    def draw_tones(
        self, target: tones.ToneSheet, sheet: Sheet, view: View, double: View, coat: Coat
    ) -> tuple[Array, Array]:
        """The tones of a sheet that was just drawn from `view`, and those of that view doubled."""
        meshes, lighting = self._meshes, sheet.lighting

        def overlay(layer: Layer, seen: View, *entries: str) -> None:
            self._draw_layer(
                drawing, layer, seen, coat, lambda _: tones.overlay(lighting, *entries)
            )

        encoder = gpu.device().create_command_encoder()
        drawing = gpu.begin(encoder, target.small, sheet.depth)
        cover(drawing, tones.small(lighting), sheet.shaded_group)
        overlay(meshes.bodies, view, "place_body", "tone_body")
        drawing.end()
        drawing = gpu.begin(encoder, target.fine, target.depth, clear=True)
        drawing.set_bind_group(0, sheet.shaded_group)
        if coat.dress:
            drawing.set_vertex_buffer(3, coat.dress.laid()[0])
            drawing.set_bind_group(2, coat.dress.laid()[1])
        self._draw_layer(drawing, meshes.solid, double, coat, coat.tone_pipeline)
        overlay(meshes.bodies, double, "place_fine_body", "tone_body")
        overlay(meshes.protected, double, "place", "mark")
        self._figures.pose(double, None, self._shadows.sun.axes)
        self._figures.describe(drawing, partial(tones.figures, lighting))
        drawing.end()
        return target.read(encoder)

    def _lighting(self, coat: Coat, hinted: bool) -> Lighting:
        lamps, air = len(self._lamps.positions) > 0, coat.air
        return Lighting(
            lamps, any(air.sun_lux), coat.glossy, hinted, air.fog_density > 0, coat.detailed
        )

    def _overlay(
        self, encoder: wgpu.GPUCommandEncoder, sheet: Sheet, view: View, coat: Coat,
        rain: Array | None,
    ) -> None:  # fmt: skip
        meshes, plain = self._meshes, self._lighting(self.plain, hinted=False)
        drawing = gpu.begin(encoder, sheet.lit, sheet.depth, window=view.window)
        if coat.dress and coat.air.clouds:
            drawing.set_bind_group(1, coat.dress.laid()[1])
            cover(drawing, pipelines.clouds(), sheet.view_group)
        drawing.set_bind_group(0, sheet.light_group)

        def overlay(layer: Layer, name: str, lighting: Lighting = plain, seen: View = view) -> None:
            pipeline = partial(pipelines.overlay, lighting, name)
            self._draw_layer(drawing, layer, seen, coat, lambda _: pipeline())

        self._figures.shade(drawing)
        if sheet.lighting.HINTED and coat.glossy:
            overlay(meshes.mirrored, "mirror", seen=replace(view, poses=self._mirror_poses))
        overlay(meshes.bodies, "shine")
        overlay(meshes.protected, "protect")
        self._figures.light(drawing, plain)
        overlay(meshes.glowing, "glow")
        sight = view.planes, view.screen, view.focal
        if len(marks := self._marks.vertices(view.snapshot.marks, view.poses, *sight)):
            drawing.set_pipeline(pipelines.marks(plain))
            drawing.set_vertex_buffer(0, self._mark_stream.write(marks))
            drawing.draw(len(marks))
        overlay(meshes.glass, "glaze", sheet.lighting)
        overlay(meshes.glowing_glass, "glow_in_glass")
        if rain is not None and len(rain):
            drawing.set_pipeline(pipelines.rain())
            drawing.set_bind_group(0, sheet.view_group)
            drawing.set_vertex_buffer(0, self._rain_stream.write(rain))
            drawing.draw(len(rain))
        drawing.end()

    def _draw_layer(
        self,
        drawing: Drawing,
        layer: Layer,
        view: View,
        coat: Coat,
        choose: Callable[[Batch], Pipeline],
    ) -> None:
        meshes = self._meshes
        screen = view.screen if layer is meshes.solid and self._sifts else None
        selection = layer.select(view.planes, view.eye, view.poses.moved, view.poses.gone, screen)
        dark = view.snapshot.broken if layer in meshes.switched else ()
        draws = [(draw, view.poses.copies(draw.batch.mover)) for draw in selection.draws]
        draws = [
            (draw, copies) for draw, copies in draws if copies and draw.batch.mover not in dark
        ]
        if not draws:
            return
        if layer not in self._streams:
            usage = wgpu.BufferUsage
            self._streams[layer] = Stream(usage.INDEX), Stream(usage.VERTEX)
        indices, shifts = self._streams[layer]
        drawing.set_index_buffer(indices.write(selection.indices), "uint32")
        drawing.set_vertex_buffer(0, meshes.shape)
        drawing.set_vertex_buffer(1, coat.paint)
        every_copy = [copy for _, copies in draws for copy in copies]
        drawing.set_vertex_buffer(2, shifts.write(np.array(every_copy, np.float32)))
        instance, pipeline, picture = 0, None, None
        for draw, copies in draws:
            if pipeline is not (pipeline := choose(draw.batch)):
                drawing.set_pipeline(pipeline)
            if picture is not (picture := draw.batch.picture):
                drawing.set_bind_group(1, meshes.pictures[picture])
            drawing.draw_indexed(draw.count, len(copies), draw.first, 0, instance)
            instance += len(copies)
