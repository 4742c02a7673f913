"""The players in one view: their triangles, their outlines, and the boxes that light and shade."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import wgpu

from greylight.arrays import Array, Vec3
from greylight.render import figure_shadows as shadows
from greylight.render import pipelines
from greylight.render.edges import outlined
from greylight.render.occlusion import box_shows
from greylight.render.pipelines import Lighting, Pipeline
from greylight.render.transfer import Stream
from greylight.render.view import View
from greylight.scene.figure.body import Bone, body
from greylight.scene.figure.rig import bones_of, finish_of, points_of, present_triangles
from greylight.scene.snapshot import PlayerPose

Drawing: TypeAlias = wgpu.GPURenderPassEncoder

ANY_STANCE = np.array([(-1.1, -0.3, -1.1), (1.1, 2.4, 1.1)])  # a box about the feet
OUTLINED_PIXELS = 24.0  # a figure less tall has few edges long enough to soften


def _showing(boxes: Array, view: View) -> Array:
    """Which of (F, 2, 3) boxes are in view, and not hidden by what has been drawn."""
    centres, halves, planes = boxes.mean(1), (boxes[:, 1] - boxes[:, 0]) / 2, view.planes
    inside = (centres @ planes[:, :3].T + planes[:, 3] + halves @ np.abs(planes[:, :3]).T >= 0).all(
        1
    )
    for index in np.flatnonzero(inside):
        inside[index] = box_shows(view.screen, centres[index], halves[index])
    return inside


class _Triangles:
    """Vertices for one draw, written anew for each view."""

    def __init__(self) -> None:
        self._stream, self.count = Stream(wgpu.BufferUsage.VERTEX), 0

    def write(self, vertices: Array) -> None:
        self._stream.write(vertices)
        self.count = len(vertices)

    def draw(self, drawing: Drawing, pipeline: Callable[[], Pipeline]) -> None:
        if self.count:
            drawing.set_pipeline(pipeline())
            drawing.set_vertex_buffer(0, self._stream.buffer)
            drawing.draw(self.count)


def _with_shadow(boxes: Array, to_sun: Vec3 | None) -> Array:
    """The boxes stretched over where their tops' shadows meet the level of their bottoms."""
    if not to_sun or to_sun[1] <= 0:
        return boxes
    x, y, z = to_sun
    lengths = np.minimum((boxes[:, 1, 1] - boxes[:, 0, 1]) / y, shadows.LONGEST_M)
    thrown = lengths[:, None] * (-x, 0.0, -z)
    return boxes + np.stack([np.minimum(thrown, 0), np.maximum(thrown, 0)], 1)


class Figures:
    """Call `pose` for each view once the level has been swept over its screen, then the rest."""

    def __init__(self) -> None:
        self._indices = Stream(wgpu.BufferUsage.INDEX)
        self._vertices, self._index_count = Stream(wgpu.BufferUsage.VERTEX), 0
        self._boxes, self._contacts, self._shadows = _Triangles(), _Triangles(), _Triangles()
        self.lines = np.zeros((0, 6), np.float32)
        """As `Edges.lines` gives them."""

    def pose(self, view: View, to_sun: Vec3 | None, sun_axes: Array) -> None:
        self._index_count = self._boxes.count = self._contacts.count = self._shadows.count = 0
        self.lines = self.lines[:0]
        if not (players := view.poses.figures):
            return
        feet = np.array([player.position for player in players])
        room = ANY_STANCE - ((0, shadows.DROP_M, 0), (0, 0, 0)) + feet[:, None]
        near = np.flatnonzero(_showing(_with_shadow(room, to_sun), view))
        if not len(near):
            return
        near = near[np.argsort(((feet[near] - view.eye) ** 2).sum(1), kind="stable")]
        shown, feet = [players[index] for index in near], feet[near] - view.eye
        bones = bones_of(shown, view.snapshot.tick)
        bones[..., 3] += feet[:, None]
        self._write_bodies(shown, bones, view)
        joints = shadows.joints_of(bones)
        lowest = feet[:, 1] - [shadows.STEP_M if p.on_ground else shadows.DROP_M for p in shown]
        self._contacts.write(shadows.contact_vertices(joints, feet[:, 1], lowest))
        if to_sun:
            self._shadows.write(shadows.sun_vertices(joints, lowest, to_sun, sun_axes))

    def _write_bodies(self, players: list[PlayerPose], bones: Array, view: View) -> None:
        own, tick, points = body(), view.snapshot.tick, points_of(bones)
        by_axis = np.ascontiguousarray(points.transpose(0, 2, 1))
        boxes = np.stack([by_axis.min(2) - 0.01, by_axis.max(2) + 0.01], 1)
        if not len(seen := np.flatnonzero(_showing(boxes + view.eye, view))):
            return
        players, bones, points = [players[index] for index in seen], bones[seen], points[seen]
        ids = np.array([[player.id] for player in players])
        vertices = np.empty((*points.shape[:2], 8), np.float32)
        vertices[..., :3], vertices[..., 3] = points, ids
        vertices[..., 4:] = [finish_of(player, tick) for player in players]

        eyes = -np.einsum("fbij,fbi->fjb", bones[..., :3], bones[..., 3])  # in each bone's space
        heights = (eyes[..., own.triangle_bone] * own.planes[:, :3].T).sum(1) + own.planes[:, 3]
        facing = (heights > 0) & present_triangles(players, tick)
        figure, triangle = np.nonzero(facing)
        indices = own.triangles[triangle] + (figure * len(own.points)).astype(np.uint32)[:, None]
        self._vertices.write(vertices)
        self._indices.write(indices)
        self._boxes.write(
            shadows.box_vertices(boxes[seen], np.hstack([bones[:, Bone.CHEST, :, 3], ids]))
        )
        self._index_count = indices.size

        large = np.linalg.norm(boxes[seen].mean(1), axis=1) * OUTLINED_PIXELS < 1.8 * view.focal
        rims = facing[large][:, own.edge_faces[:, 0]] != facing[large][:, own.edge_faces[:, 1]]
        figure, edge = np.nonzero(rims)
        self.lines = outlined(points[large][figure[:, None], own.edges[edge]], view.screen)

    def describe(
        self, drawing: Drawing, pipeline: Callable[[], pipelines.Pipeline] = pipelines.figures
    ) -> None:
        """Their triangles, by default into the G-buffer."""
        if self._index_count:
            drawing.set_pipeline(pipeline())
            drawing.set_index_buffer(self._indices.buffer, "uint32")
            drawing.set_vertex_buffer(0, self._vertices.buffer)
            drawing.draw_indexed(self._index_count)

    def shade(self, drawing: Drawing) -> None:
        """Darken the lit picture under them, and where they hide the sun."""
        self._contacts.draw(drawing, pipelines.figure_contacts)
        self._shadows.draw(drawing, pipelines.figure_shadows)

    def light(self, drawing: Drawing, plain: Lighting) -> None:
        """Their own pixels, the same in every look."""
        self._boxes.draw(drawing, lambda: pipelines.figure_light(plain.LAMPS, plain.SUN))
