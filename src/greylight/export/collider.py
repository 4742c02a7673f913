"""A collision mesh as a plain GLB."""

import numpy as np

from greylight.export.glb import Glb
from greylight.level.value import Mesh


def collider_glb(mesh: Mesh, name: str) -> bytes:
    glb = Glb()
    positions = glb.attribute(mesh.positions.astype(np.float32), bounded=True)
    primitive = {"attributes": {"POSITION": positions}, "indices": glb.indices(mesh.triangles)}
    node = glb.add("nodes", {"name": name, "mesh": glb.add("meshes", {"primitives": [primitive]})})
    glb.json["scene"] = glb.add("scenes", {"nodes": [node]})
    return glb.packed()
