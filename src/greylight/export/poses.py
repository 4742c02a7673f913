"""A node's translation, rotation and scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from greylight.arrays import Array
from greylight.export.glb import Json
from greylight.level import affine
from greylight.level.gltf import schema

_ROUNDING = 1e-6  # of a float32 quaternion's length


@dataclass(frozen=True)
class Pose:
    translation: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)

    @classmethod
    def of_node(cls, node: schema.Node) -> Self:
        """Its own numbers, where glTF allows them."""
        if node.matrix is not None:
            return cls.nearest(affine.from_columns(np.array(node.matrix)))
        if not np.isfinite([*node.translation, *node.rotation, *node.scale]).all():
            return cls()
        rotation: tuple[float, ...] = node.rotation
        if abs((length := float(np.linalg.norm(rotation))) - 1) > _ROUNDING or max(rotation) > 1:
            rotation = tuple(part / length for part in rotation) if length else cls.rotation
        return cls(node.translation, rotation, node.scale)

    @classmethod
    def nearest(cls, transform: Array) -> Self:
        """To a (3, 4) transform: all of it but any shear."""
        if not np.isfinite(transform).all():
            return cls()
        linear = transform[:, :3]
        scale = np.linalg.norm(linear, axis=0) * (-1 if np.linalg.det(linear) < 0 else 1, 1, 1)
        left, _, right = np.linalg.svd(linear / np.where(scale == 0, 1, scale))
        left[:, 2] *= np.linalg.det(left @ right)
        rotation = Rotation.from_matrix(left @ right).as_quat(canonical=True).clip(-1, 1)
        return cls(*(tuple(part.tolist()) for part in (transform[:, 3], rotation, scale)))

    @classmethod
    def aimed(cls, parent: Array, position: Array, direction: Array | None) -> Self:
        """What stands at a place in the world under a (3, 4) parent, with its -Z along a way."""
        inverse = np.linalg.pinv(parent[:, :3])
        translation = tuple((inverse @ (position - parent[:, 3])).tolist())
        if direction is None or not (way := inverse @ direction).any():
            return cls(translation)
        x, y, z = way / np.linalg.norm(way)
        turn = Rotation.from_euler("YX", [np.arctan2(-x, -z), np.arcsin(np.clip(y, -1, 1))])
        return cls(translation, tuple(turn.as_quat().clip(-1, 1).tolist()))

    @property
    def transform(self) -> Array:
        return affine.from_parts(*map(np.array, (self.translation, self.rotation, self.scale)))

    @property
    def json(self) -> Json:
        return {key: list(own) for key, own in vars(self).items() if own != getattr(Pose, key)}
