"""Small splat files, made without the writers under test."""

import io
import json
import zipfile

import numpy as np
from PIL import Image

from greylight.splats.harmonics import CONSTANT, basis
from greylight.splats.value import Splats

PLY_TYPES = {"f4": "float", "f8": "double", "u1": "uchar", "u2": "ushort", "u4": "uint"}


def cloud(count=100, weights=15):
    random = np.random.default_rng(1)
    turns = random.normal(size=(count, 4))
    return Splats(
        random.uniform(-3, 3, (count, 3)),
        random.uniform(0.01, 0.2, (count, 3)),
        turns / np.linalg.norm(turns, axis=1, keepdims=True),
        random.uniform(0.05, 0.95, count),
        random.uniform(0, 1, (count, 3)),
        random.uniform(-0.3, 0.3, (count, weights, 3)),
    )


def covariances(splats):
    spread = splats.axes * splats.scales[:, None]
    return spread @ spread.transpose(0, 2, 1)


def shown(splats, way):
    """(N, 3): the colours seen along a unit direction."""
    return splats.colors + np.array(basis(*way))[: splats.harmonics.shape[1]] @ splats.harmonics


def assert_alike(got, wanted, within=1e-5):
    for name in ("positions", "opacities", "colors", "harmonics"):
        np.testing.assert_allclose(getattr(got, name), getattr(wanted, name), atol=within)
    np.testing.assert_allclose(covariances(got), covariances(wanted), atol=within)


def named(prefix, values):
    return {f"{prefix}_{at}": column for at, column in enumerate(np.float32(values).T)}


def properties(splats):
    """As INRIA's trainer stores them."""
    return {
        **dict(zip("xyz", splats.positions.T.copy(), strict=True)),
        **named("f_dc", (splats.colors - 0.5) / CONSTANT),
        **named("f_rest", splats.harmonics.transpose(0, 2, 1).reshape(len(splats), -1)),
        "opacity": np.log(splats.opacities / (1 - splats.opacities)),
        **named("scale", np.log(splats.scales)),
        **named("rot", 3 * splats.rotations),
    }


def ply(encoding="binary_little_endian", newline="\n", **elements):
    lines, body = ["ply", f"format {encoding} 1.0", "comment a test"], b""
    for element, columns in elements.items():
        kinds = {name: column.dtype.str[1:] for name, column in columns.items()}
        order = ">" if "big" in encoding else "<"
        table = np.rec.fromarrays(
            list(columns.values()), [(n, order + k) for n, k in kinds.items()]
        )
        lines += [f"element {element} {len(table)}"]
        lines += [f"property {PLY_TYPES[kind]} {name}" for name, kind in kinds.items()]
        text = "".join(" ".join(map(str, row)) + newline for row in table.tolist())
        body += text.encode() if encoding == "ascii" else table.tobytes()
    return newline.join([*lines, "end_header", ""]).encode() + body


def webp(rgba, size=(2, 2)):
    stream = io.BytesIO()
    Image.new("RGBA", size, rgba).save(stream, "WEBP", lossless=True, exact=True)
    return stream.getvalue()


def sog_files(version=2, **changes):
    """Three equal splats at (1, -3, 0), of scale 0.5 and opacity 0.2, turned half about X."""
    ends = {"mins": [0, -np.log(4), 0], "maxs": [np.log(2), 0, 0]}
    scale, logit = np.log(0.5), np.log(0.25)
    meta = {
        "means": {**ends, "shape": [3, 3], "files": ["l.webp", "u.webp"]},
        "scales": {"codebook": [0, scale], "mins": scale, "maxs": scale, "files": ["s.webp"]},
        "quats": {"files": ["q.webp"]},
        "sh0": {"codebook": [0], "mins": [0, 0, 0, logit], "maxs": [1, 1, 1, logit]},
    }
    meta["sh0"]["files"] = ["c.webp"]
    meta |= {"version": 2, "count": 3} if version == 2 else {}
    return {
        "meta.json": json.dumps(meta | changes).encode(),
        "l.webp": webp((255, 0, 0, 255)),
        "u.webp": webp((255, 0, 0, 255)),
        "s.webp": webp((1, 1, 1, 255)),
        "q.webp": webp((128, 128, 128, 253)),
        "c.webp": webp((0, 0, 0, 51)),
    }


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()
