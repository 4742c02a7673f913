"""Exporting small levels, and reading the result with none of the importer's code."""

import functools
import io
import json
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from greylight.export.level import export_level
from greylight.export.settings import Settings

VALIDATE = Path(__file__).parents[1] / "benchmarks" / "validate_gltf.cjs"
SMALL = {"texture_size": 32, "lightmap_size": 96, "paths": 32, "navmesh": False, "style": "plain"}
_TYPES = {5123: "<u2", 5125: "<u4", 5126: "<f4"}


def export(level, path, **settings):
    export_level(level, path, Settings(**SMALL | settings))
    return Export(path)


@functools.cache
def _has_validator():
    found = shutil.which("node") and subprocess.run(["node", VALIDATE], capture_output=True)
    return bool(found) and found.returncode == 0


def validator_errors(*paths):
    if not _has_validator():
        pytest.skip("needs Node and `npm install gltf-validator`, here or on NODE_PATH")
    lines = subprocess.run(["node", VALIDATE, *paths], check=True, capture_output=True).stdout
    reports = [json.loads(line) for line in lines.splitlines()]
    assert len(reports) == len(paths)
    return [error for report in reports for error in report["errors"]]


def bounds(level):
    corners = level.vertices[level.triangles]
    return np.array([corners.min((0, 1)), corners.max((0, 1))])


def sampled(picture, uvs):
    """(N, C), by bilinear filtering."""
    places = (np.asarray(uvs) * picture.shape[1::-1] - 0.5).T[::-1]
    planes = np.moveaxis(picture.astype(float), -1, 0)
    return np.stack(
        [ndimage.map_coordinates(p, places, order=1, mode="nearest") for p in planes], 1
    )


class Export:
    def __init__(self, path):
        self.path, data = path, path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.json, self._data = json.loads(data[20 : 20 + length]), data[28 + length :]
        self.nodes = {node.get("name"): node for node in self.json["nodes"]}
        self.parents = {
            self.json["nodes"][child]["name"]: node["name"]
            for node in self.json["nodes"]
            for child in node.get("children", ())
        }

    @property
    def manifest(self):
        return json.loads(self.path.with_suffix(".manifest.json").read_text())

    def _view(self, index):
        view = self.json["bufferViews"][index]
        return self._data[view["byteOffset"] :][: view["byteLength"]]

    def array(self, index):
        item = self.json["accessors"][index]
        values = np.frombuffer(self._view(item["bufferView"]), _TYPES[item["componentType"]])
        values = values.reshape(item["count"], -1)
        return values / 65535 if item.get("normalized") else values

    def image(self, use):
        image = self.json["images"][self.json["textures"][use["index"]]["source"]]
        return np.asarray(Image.open(io.BytesIO(self._view(image["bufferView"]))))

    def lightmap(self, name):
        return OpenEXR.File(str(self.path.parent / name)).channels()["RGB"].pixels.astype(float)

    def world(self, name):
        node, own = self.nodes[name], np.eye(4)
        turn = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
        own[:3, :3], own[:3, 3] = turn * node.get("scale", 1), node.get("translation", 0)
        return self.world(self.parents[name]) @ own if name in self.parents else own

    def primitives(self):
        """For each: its node's name, its material, and (T, 3, n) attributes with `WORLD` added."""
        for name, node in self.nodes.items():
            for part in self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
                indices, world = self.array(part["indices"]).reshape(-1, 3), self.world(name)
                values = {key: self.array(at)[indices] for key, at in part["attributes"].items()}
                values["WORLD"] = values["POSITION"] @ world[:3, :3].T + world[:3, 3]
                yield name, self.json["materials"][part.get("material", 0)], values

    def at(self, point):
        """The material and the attributes at a point of the world that is on a surface."""
        for _, material, values in self.primitives():
            first, edges = values["WORLD"][:, 0], values["WORLD"][:, 1:] - values["WORLD"][:, :1]
            shares = np.einsum("ti,tij->tj", point - first, np.linalg.pinv(edges))
            weights = np.column_stack([1 - shares.sum(1), shares])
            off = np.einsum("tc,tci->ti", weights, values["WORLD"]) - point
            for t in np.flatnonzero((weights.min(1) > -1e-5) & (np.abs(off).max(1) < 1e-4)):
                return material, {key: weights[t] @ own[t] for key, own in values.items()}
        raise AssertionError(f"no surface at {point}")

    def light_at(self, name, points):
        return sampled(self.lightmap(name), [self.at(point)[1]["TEXCOORD_1"] for point in points])
