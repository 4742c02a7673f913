import gzip
import pickle
import struct
import tracemalloc

import numpy as np
import pytest
from splat_files import cloud, ply, properties, sog_files, webp, zipped

from greylight.errors import GreylightError
from greylight.splats.files import read_splats, write_splats

PLY = ply(vertex=properties(cloud(10, 0)))
TEXT = ply("ascii", vertex=properties(cloud(10, 0)))
MESH = ply(vertex={axis: np.zeros(3, "f4") for axis in "xyz"}).replace(
    b"end_header", b"element face 1\nproperty list uchar int vertex_indices\nend_header"
)


def spz(count, body_bytes, version=3):
    return gzip.compress(
        struct.pack("<4sII4B", b"NGSP", version, count, 0, 12, 0, 0) + bytes(body_bytes)
    )


def spz_4(count):
    """It holds two splats, in zstd frames of one raw block each."""
    sizes = [2 * width for width in (9, 1, 3, 3, 4)]
    frames = [
        b"\x28\xb5\x2f\xfd\x20" + struct.pack("<BHB", n, n << 3 | 1, 0) + bytes(n) for n in sizes
    ]
    contents = b"".join(struct.pack("<QQ", n + 9, n // 2 * count) for n in sizes)
    head = struct.pack("<4sII4BI12x", b"NGSP", 4, count, 0, 12, 0, 5, 32)
    return head + contents + b"".join(frames)


BAD = {
    "short.ply": (PLY[:-5], "cut short"),
    "more.ply": (PLY.replace(b"vertex 10", b"vertex 30000000"), "30,000,000 vertex rows"),
    "fewer.ply": (PLY.replace(b"vertex 10", b"vertex 9"), "count in its header is false"),
    "more-text.ply": (TEXT.replace(b"vertex 10", b"vertex 11"), "11 vertex rows"),
    "fewer-text.ply": (TEXT.replace(b"vertex 10", b"vertex 9"), "is false"),
    "negative.ply": (PLY.replace(b"vertex 10", b"vertex -1"), "line 4"),
    "none.ply": (PLY.replace(b"vertex 10", b"vertex 0"), "no splats"),
    "nan.ply": (ply(vertex={axis: np.float32([np.nan]) for axis in "xyz"}), "finite"),
    "far.ply": (ply(vertex={axis: np.float32([1e7]) for axis in "xyz"}), "smaller scale"),
    "mesh.ply": (MESH, "a mesh, not splats"),
    "pickle.ply": (pickle.dumps({"means": [1]}), "pickle"),
    "torch.ply": (zipped({"archive/data.pkl": b""}), "pickle"),
    "more.spz": (spz(200_000, 40), "fewer than its 200,000"),
    "fewer.spz": (spz(1, 40), "more than the 1"),
    "tail.spz": (spz(1, 20_000_000), "more than the 1"),
    "bomb.spz": (spz(1_000_000, 20_000_000), "too many for its"),
    "new.spz": (spz(1, 20, version=9), "SPZ 9"),
    "more-4.spz": (spz_4(200_000), "fewer than its 200,000"),
    "short.splat": (bytes(33), "cut short"),
    "text.splat": (b"sixteen letters " * 8, "not a .splat"),
    "more.sog": (zipped(sog_files(count=5)), "count is false"),
    "huge.sog": (zipped(sog_files(count=10**9)), "too many for its"),
    "bomb.sog": (zipped(sog_files() | {"l.webp": bytes(20_000_000)}), "would unpack"),
    "wide.sog": (zipped(sog_files() | {"l.webp": webp((0,) * 4, (999, 999))}), "998,001 pixels"),
    "outside.sog": (zipped(sog_files(quats={"files": ["../q.webp"]})), "not a file beside"),
    "a.obj": (b"v 0 0 0", "not a splat file"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_a_clear_error_and_little_memory(tmp_path, name):
    data, words = BAD[name]
    (tmp_path / name).write_bytes(data)
    tracemalloc.start()
    try:
        with pytest.raises(GreylightError, match=words) as error:
            read_splats(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()
    assert name in str(error.value) and str(error.value).count("\n") < 2


@pytest.mark.parametrize("name", ["a.ply", "text.ply", "a.spz", "4.spz", "a.glb", "a.sog"])
def test_a_cut_file_is_refused_and_a_corrupt_one_never_crashes(tmp_path, name):
    path = tmp_path / name
    made = {"text.ply": TEXT, "4.spz": spz_4(2), "a.sog": zipped(sog_files())}
    if name not in made:
        write_splats(cloud(10, 3), path)
    data = made.get(name) or path.read_bytes()
    random = np.random.default_rng(0)
    for at in random.integers(len(data) - 25, size=60):
        path.write_bytes(data[:at])
        with pytest.raises(GreylightError):
            read_splats(path)
        path.write_bytes(data[:at] + random.bytes(1) + data[at + 1 :])
        try:
            splats = read_splats(path).splats
        except GreylightError:
            continue
        assert all(np.isfinite(array).all() for array in vars(splats).values())
