"""Photographs of a known scene, and their poses in each format that training reads."""

import json
import struct

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

import greylight as gl
from greylight.train.splats.views import Pinhole

SIZE, FOV = (64, 48), 50
Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # from the scene's axes to the files'


def cameras(count=9):
    """Over a patterned floor at y = 0."""
    angles = np.linspace(0, 2.4, count)
    places = [(1.5 * np.sin(a), 2.4 + 0.3 * (k % 2), 1.5 * np.cos(a)) for k, a in enumerate(angles)]
    return [Pinhole.of(gl.Camera(place, (0, 0, 0), FOV), SIZE) for place in places]


def floor_color(x, z):
    rng = np.random.default_rng(0)
    waves, phases = rng.normal(0, 7, (2, 3, 8)), rng.uniform(0, 6, (3, 8))
    angles = x[..., None, None] * waves[0] + z[..., None, None] * waves[1] + phases
    return (0.5 + 0.1 * np.sin(angles).sum(axis=-1)).clip(0, 1)


def photograph(camera, k1=0.0):
    """Through a lens with one radial term, which is undone here by iteration."""
    rows, columns = np.indices(camera.size[::-1]) + 0.5
    bent = (np.dstack([columns, rows]) - camera.centre) / camera.focal
    slopes = bent
    for _ in range(30):
        slopes = bent / (1 + k1 * (slopes**2).sum(axis=2, keepdims=True))
    rays = slopes @ camera.rotation[:2] + camera.forward
    x, _, z = np.moveaxis(camera.eye - rays * camera.eye[1] / rays[..., 1:2], -1, 0)
    return np.rint(255 * floor_color(x, z)).astype(np.uint8)


def floor_points(count=400):
    x, z = np.random.default_rng(1).uniform(-2, 2, (2, count))
    return np.column_stack([x, 0 * x, z]) @ Z_UP.T, np.rint(255 * floor_color(x, z)).astype(int)


def _saved(folder, k1=0.0):
    """Each photograph's name, and its camera's rotation and place in the files' axes."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, camera in enumerate(cameras()):
        Image.fromarray(photograph(camera, k1)).save(folder / f"shot {number}.png")
        yield f"shot {number}.png", camera.rotation @ Z_UP.T, Z_UP @ camera.eye


def write_colmap(folder, binary, k1=0.0):
    model, lens = folder / "sparse/0", (cameras()[0].focal[0], *cameras()[0].centre, k1)
    model.mkdir(parents=True)
    poses = [
        (name, [*np.roll(Rotation.from_matrix(turn).as_quat(), 1), *(-turn @ eye)])
        for name, turn, eye in _saved(folder / "images", k1)
    ]
    points = [
        (k, *place, *rgb, 0.5) for k, (place, rgb) in enumerate(zip(*floor_points(), strict=True))
    ]
    if binary:
        keypoint, track = struct.pack("<Qddq", 1, 2, 3, -1), struct.pack("<Qii", 1, 1, 0)
        files = {
            "cameras": [struct.pack("<iiQQ4d", 7, 2, *SIZE, *lens)],
            "images": [
                struct.pack("<i7di", k, *pose, 7) + name.encode() + b"\0" + keypoint
                for k, (name, pose) in enumerate(poses)
            ],
            "points3D": [struct.pack("<Q3d3Bd", *point) + track for point in points],
        }
        for name, records in files.items():
            (model / f"{name}.bin").write_bytes(struct.pack("<Q", len(records)) + b"".join(records))
        return folder
    files = {
        "cameras": [(7, "SIMPLE_RADIAL", *SIZE, *lens)],
        "images": [
            line
            for k, (name, pose) in enumerate(poses)
            for line in ((k, *pose, 7, name), (2.0, 3.0, -1) * (k % 2))
        ],
        "points3D": [(*point, 1, 0) for point in points],
    }
    for name, lines in files.items():
        text = "".join(" ".join(map(str, line)) + "\r\n" for line in lines)
        (model / f"{name}.txt").write_bytes(f"# A list\r\n{text}".encode())
    return folder


def write_transforms(folder, k1=0.0):
    frames = [
        {
            "file_path": f"./images/{name}",
            "transform_matrix": [
                *np.column_stack([turn.T * (1, -1, -1), eye]).tolist(),
                [0, 0, 0, 1],
            ],
        }
        for name, turn, eye in _saved(folder / "images", k1)
    ]
    top = {"camera_angle_x": np.radians(FOV), "k1": k1, "frames": frames}
    (folder / "transforms.json").write_text(json.dumps(top))
    return folder


def write_matrices(folder, reduced=1):
    """Whole numbers are pixels' centres, and a matrix's scale and sign mean nothing."""
    focal, (x, y) = cameras()[0].focal[0] * reduced, np.multiply(SIZE, reduced / 2) - 0.5
    for name, turn, eye in _saved(folder):
        matrix = [[focal, 0, x], [0, focal, y], [0, 0, 1]] @ np.column_stack([turn, -turn @ eye])
        np.savetxt(folder / name.replace(".png", "_P.txt"), -3 * matrix)
    return folder
