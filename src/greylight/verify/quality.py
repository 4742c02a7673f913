"""Structure and flicker, measured frame by frame along the path."""

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation

from greylight.arrays import Array
from greylight.looks.dream.look import painted_size
from greylight.metrics.edges import invented_edges, outline_votes
from greylight.metrics.flicker import changes, flicker_map
from greylight.metrics.psnr import exposure_for, tone_mapped
from greylight.scene.frame import Frame
from greylight.verify.findings import Findings, Map
from greylight.verify.pictures import BAD, DOUBT, GOOD, heat, marked
from greylight.verify.subject import Subject

# These lie between the real looks, on the built-in levels and on imported ones, and broken looks.
# Per cent. Real: from 43. The dream: 52 to 78, but 30 in the alley and 23 in a dim Quake map. Its
# limit is only a little over chance: on eleven levels, another level's dream scored 8 to 15,
# a blurred one 6 or less, and one moved by 3 pixels 11 or less on all but one, where it scored 22.
LEAST_STRUCTURE = {"classic": 30.0, "neural": 30.0, "dream": 20.0}
# Per cent. Real: up to 0.04, in rain. The dream's own textures have strong edges: up to 0.8.
MOST_INVENTED = {"classic": 0.15, "neural": 0.15, "dream": 1.5}
# Levels. Real: up to 0.6, and 2.6 with rain or wet floors. A tenth's wobble in exposure: 3 to 12.
MOST_FLICKER = {"classic": 2.0, "neural": 3.5, "dream": 3.5}

FEWEST_VOTES = 200  # pixels of outline on the whole path, below which chance decides
CREASE_CONTRAST = 0.15  # how strong an edge a right angle accounts for, as a step in colour would
LEVEL_COSINE = 0.55  # with the vertical: a surface that faces further up or down is no wall
DREAM_NEAREST_M = 2.0  # nearer, its texels are so large that a texture cannot be told from a shape
MAP_LEVELS = 16


class Quality:
    """The G-buffer is classic's, so that a look cannot move it along with its picture."""

    def __init__(self, subject: Subject) -> None:
        self._look, self._size = subject.look, subject.size
        if subject.look == "dream":  # it is measured in the pixels that it paints
            self._size = min(painted_size(subject.size), subject.size)
        self._clouds = [cloud.id for cloud in subject.level.clouds]
        self._before: tuple[Array, Array] | None = None
        self._flicker: list[float | None] = []
        self._structure: list[float | None] = []
        self._invented: list[float | None] = []
        self._sharp = self._contrast = self._votes = 0.0

    def add(self, frame: Frame, classic: Frame, edges: bool, maps: bool) -> list[Map]:
        """Takes the path's next frame. Its `edges` cost most, and are needed for `maps`."""
        image, depth = self._picture(frame), self._buffer(classic.depth)
        shown = []
        if edges:
            votes, invented = self._edges(frame, classic, image, depth)
            if maps:
                picture = marked(image, {GOOD: votes > 0, BAD: votes < 0, DOUBT: invented})
                title = "Edges: green in place, red lost, yellow uncaused"
                shown.append(Map(picture, title))
        else:
            self._structure.append(None)
            self._invented.append(None)
        flicker = None
        if self._before:
            scale = np.divide(self._size, classic.depth.shape[::-1], dtype=np.float32)
            change, seen = changes(
                image, depth, self._buffer(classic.motion) * scale, *self._before
            )
            errors = flicker_map(change, seen)
            flicker = float(errors.sum() / seen.sum()) if seen.any() else None
            if maps:
                shown.append(Map(heat(errors, MAP_LEVELS), "Flicker", f"{MAP_LEVELS} levels"))
        self._flicker.append(flicker)
        self._before = image, depth
        return shown

    def _edges(
        self, frame: Frame, classic: Frame, image: Array, depth: Array
    ) -> tuple[Array, Array]:
        picture, plain = image / np.float32(255), self._picture(classic) / np.float32(255)
        normal = self._buffer(classic.normal)
        facing = _facings(depth, normal) if self._look == "dream" else normal
        votes = outline_votes(picture, plain, depth, facing)
        if self._clouds:  # splats have soft edges
            votes[binary_dilation(np.isin(self._buffer(classic.ids), self._clouds))] = 0
        sharp, contrast = float(votes.clip(0).sum()), float(np.abs(votes).sum())
        self._sharp, self._contrast = self._sharp + sharp, self._contrast + contrast
        self._votes += np.count_nonzero(votes)
        self._structure.append(100 * sharp / contrast if contrast else None)

        causes = [plain, CREASE_CONTRAST * normal]
        if self._look == "neural":  # materials, and a style's sun, rain and reflections
            direct = frame.radiance - frame.albedo * frame.indirect
            causes += [np.sqrt(frame.albedo), tone_mapped(direct, exposure_for(frame.radiance))]
        judged = np.isfinite(depth)  # a sky is free
        if self._look == "dream":
            judged &= depth > DREAM_NEAREST_M
        invented = invented_edges(picture, causes) & judged
        self._invented.append(100 * float(invented.mean()) if judged.any() else None)
        return votes, invented

    def judge(self, findings: Findings) -> None:
        findings.series |= {
            "structure": self._structure, "invented": self._invented, "flicker": self._flicker
        }  # fmt: skip
        if self._votes >= FEWEST_VOTES:
            share = 100 * self._sharp / self._contrast
            findings.judge("picture.structure", share, LEAST_STRUCTURE[self._look])
        else:
            findings.skip("picture.structure", "too few outlines of meshes show on the path")
        for name, values, limits, lack in (
            ("picture.invented", self._invented, MOST_INVENTED, "at a distance that can be judged"),
            ("picture.flicker", self._flicker, MOST_FLICKER, "in two frames running"),
        ):
            if known := [value for value in values if value is not None]:
                findings.judge(name, float(np.mean(known)), limits[self._look])
            else:
                findings.skip(name, f"no surface shows {lack}")

    def _picture(self, frame: Frame) -> Array:
        return np.asarray(Image.fromarray(frame.image).resize(self._size, Image.Resampling.BOX))

    def _buffer(self, buffer: Array) -> Array:
        if buffer.shape[1::-1] == self._size:
            return buffer
        rows, columns = (
            ((np.arange(count) + 0.5) * whole / count).astype(int)
            for count, whole in zip(self._size[::-1], buffer.shape, strict=False)
        )
        return buffer[np.ix_(rows, columns)]


def _facings(depth: Array, normal: Array) -> Array:
    """Unit vectors that tell only floors, walls, ceilings and sky apart.

    The dream lights every wall alike, as Doom does, so where two walls meet it owes no edge.
    """
    kinds = 1 + (normal[..., 1] > LEVEL_COSINE) - (normal[..., 1] < -LEVEL_COSINE)
    return np.eye(4, dtype=np.float32)[np.where(np.isfinite(depth), kinds, 3)]
