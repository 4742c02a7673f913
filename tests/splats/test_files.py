import hashlib
import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from exports import validator_errors
from splat_files import (
    assert_alike,
    cloud,
    covariances,
    named,
    ply,
    properties,
    shown,
    sog_files,
    zipped,
)

from greylight.splats.files import is_splat_file, read_splats, write_splats
from greylight.splats.formats.numbers import exp


@pytest.fixture
def read(tmp_path):
    """In the file's own axes, with its notes as one text."""

    def read(data, name="a.ply"):
        (tmp_path / name).write_bytes(data)
        reading = read_splats(tmp_path / name, up="y")
        return reading.splats, "\n".join(": ".join(note) for note in reading.notes[1:])

    return read


def without(columns, *prefixes):
    return {name: column for name, column in columns.items() if not name.startswith(prefixes)}


@pytest.mark.parametrize("weights", [0, 3, 8, 15])
@pytest.mark.parametrize(("suffix", "within"), [(".ply", 1e-5), (".glb", 1e-5), (".SPZ", 4e-3)])
def test_a_round_trip_changes_nothing(tmp_path, suffix, within, weights):
    path = tmp_path / f"a{suffix}"
    write_splats(cloud(weights=weights), path)
    assert is_splat_file(path)
    assert_alike(read_splats(path).splats, cloud(weights=weights), within)


@pytest.mark.parametrize("size", [0.001, 10_000])
def test_spz_fits_its_fixed_point_to_the_scene(tmp_path, size):
    splats = replace(cloud(), positions=cloud().positions * size)
    write_splats(splats, tmp_path / "a.spz")
    assert read_splats(tmp_path / "a.spz").splats.positions == pytest.approx(
        splats.positions, abs=size / 1000
    )


def test_our_own_ply_is_never_second_guessed(tmp_path):
    splats = replace(cloud(), scales=cloud().scales + 1, opacities=np.full(100, 0.6))
    write_splats(splats, tmp_path / "a.ply")
    assert_alike(read_splats(tmp_path / "a.ply").splats, splats)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["binary_little_endian", "binary_big_endian", "ascii"])
def test_a_ply_may_have_any_encoding_order_and_types(read, encoding, newline):
    columns = dict(reversed(properties(cloud()).items())) | {"label": np.ones(100, np.uint8)}
    columns["x"] = columns["x"].astype(np.float64)
    camera = {"focal": np.float32([500])}
    splats, notes = read(ply(encoding, newline, camera=camera, vertex=columns))
    assert_alike(splats, cloud())
    assert notes == "skipped: the element 'camera'"


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z", None])
def test_the_axis_named_points_up_and_shapes_and_sheen_turn_with_it(tmp_path, up):
    stored = cloud()
    (tmp_path / "a.ply").write_bytes(ply(vertex=properties(stored)))
    splats = read_splats(tmp_path / "a.ply", up=up, scale=2).splats
    turn = np.linalg.lstsq(stored.positions, splats.positions / 2, rcond=None)[0].T
    axis = up or "-y"
    assert turn[1, "xyz".index(axis[-1])] == pytest.approx(-1 if "-" in axis else 1)
    assert np.linalg.det(turn) == pytest.approx(1)
    assert covariances(splats) == pytest.approx(4 * turn @ covariances(stored) @ turn.T, abs=1e-5)
    way = np.array([2, 3, 6]) / 7
    assert shown(splats, turn @ way) == pytest.approx(shown(stored, way), abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"opacity": cloud().opacities}, "opacities are fractions"),
        (named("scale", cloud().scales), "scales are lengths"),
        (named("f_dc", cloud().colors), "f_dc holds RGB"),
        (named("f_dc", cloud().colors * 255), "f_dc holds RGB"),
    ],
)
def test_values_that_are_already_activated_are_noticed(read, changes, words):
    splats, notes = read(ply(vertex=properties(cloud()) | changes))
    assert_alike(splats, cloud())
    assert words in notes


@pytest.mark.parametrize(("kind", "top"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f4", 255)])
def test_rgb_stands_in_for_f_dc(read, kind, top):
    rgb = dict(zip(("red", "green", "blue"), (cloud().colors.T * top).astype(kind), strict=True))
    splats, notes = read(ply(vertex=without(properties(cloud()), "f_dc") | rgb))
    assert_alike(splats, cloud(), 1 / 255)
    assert "colours from red" in notes


def test_broken_values_are_mended_or_dropped(read):
    columns = without(properties(cloud()), "scale_2")
    columns["x"][-1], columns["scale_0"][-2], columns["y"][-3] = np.nan, np.inf, 1e30
    columns["opacity"][:2], columns["f_rest_0"][0] = (np.inf, -np.inf), np.nan
    for at in range(4):
        columns[f"rot_{at}"][0] = 0
    splats, notes = read(ply(vertex=columns))
    assert (splats.positions == cloud().positions[:-3]).all()
    assert splats.opacities[:2] == pytest.approx([1, 0]) and splats.harmonics[0, 0, 0] == 0
    assert splats.rotations[0].tolist() == [1, 0, 0, 0]
    assert (splats.scales[:, 2] < 0.02 * splats.scales[:, 0]).all()
    for words in ("2 of 100", "100 km", "infinite opac", "quaternions", "third scale", "harmonic"):
        assert words in notes


def test_points_grow_to_meet_their_neighbours(read):
    x, z = np.tile(np.indices((10, 10), np.float32).reshape(2, -1), 5) / 10  # each one five times
    splats, notes = read(ply(vertex={"x": x, "y": 0 * x, "z": z}))
    assert np.median(splats.scales) == pytest.approx(0.06) and (splats.opacities == 1).all()
    assert "point cloud" in notes


def test_a_compressed_ply_with_harmonics_and_no_colour_bounds(read):
    ends = {"min": -1, "max": 1}
    chunk = {
        f"{end}_{part}{axis}": np.float32([value])
        for end, value in ends.items()
        for part in ("", "scale_")
        for axis in "xyz"
    }
    words = {"position": 2047 << 21, "scale": 2047, "color": 0xFF0000FF, "rotation": 0xA0080200}
    vertex = {f"packed_{name}": np.uint32([word]) for name, word in words.items()}
    sh = {f"f_rest_{at}": np.uint8([255 if at == 1 else 128]) for at in range(9)}
    splats, _ = read(ply(chunk=chunk, vertex=vertex, sh=sh))
    assert splats.positions.tolist() == [[1, -1, -1]] and splats.colors.tolist() == [[1, 0, 0]]
    assert np.log(splats.scales[0]) == pytest.approx([-1, -1, 1])
    assert splats.rotations[0] == pytest.approx([0, 0, 1, 0], abs=1e-3)
    assert splats.harmonics[0] == pytest.approx(np.outer([0, 4, 0], [1, 0, 0]), abs=0.02)


def test_a_dot_splat_file(read):
    row = struct.pack("<6f8B", 1, 2, 3, 0.5, 0.25, 2, 255, 0, 0, 51, 128, 128, 0, 128)
    splats, _ = read(row * 2, "a.splat")
    assert splats.positions[1].tolist() == [1, 2, 3] and splats.scales[1].tolist() == [0.5, 0.25, 2]
    assert splats.rotations[1].tolist() == [0, 0, -1, 0] and splats.colors[1].tolist() == [1, 0, 0]
    assert splats.opacities == pytest.approx(0.2)


@pytest.mark.parametrize("version", [1, 2])
def test_a_sog_is_a_folder_its_meta_or_an_archive(tmp_path, version):
    assert not is_splat_file(tmp_path)
    for name, data in {**sog_files(version), "a.sog": zipped(sog_files(version))}.items():
        (tmp_path / name).write_bytes(data)
    for path in (tmp_path, tmp_path / "meta.json", tmp_path / "a.sog"):
        splats = read_splats(path, up="y").splats
        assert is_splat_file(path) and len(splats) == 3
        assert splats.positions[2] == pytest.approx([1, -3, 0])
        assert splats.rotations[2] == pytest.approx([0, 1, 0, 0], abs=0.01)
        assert splats.scales == pytest.approx(0.5) and splats.opacities == pytest.approx(0.2)


def rewritten(path, **changes):
    data = path.read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    text = json.dumps(json.loads(data[20:end]) | changes).encode()
    lengths = struct.pack("<II", 20 + len(text) + len(data) - end, len(text))
    path.write_bytes(data[:8] + lengths + b"JSON" + text + data[end:])


def test_gltf_nodes_place_their_splats_and_a_plain_glb_is_not_splats(tmp_path):
    write_splats(cloud(), path := tmp_path / "a.glb")
    parent = {"children": [1], "translation": [0, 5, 0], "scale": [2, 2, 2]}
    rewritten(path, nodes=[parent, {"mesh": 0, "rotation": [1, 0, 0, 0]}])
    assert_alike(read_splats(path).splats, cloud().placed(np.diag([1, -1, -1]), 2, [0, 5, 0]))
    rewritten(path, extensionsUsed=[])
    assert not is_splat_file(path) and not is_splat_file(tmp_path / "none.glb")


def test_the_validator_faults_only_the_attribute_names_that_it_does_not_know(tmp_path):
    write_splats(cloud(), tmp_path / "a.glb")
    unknown = "MESH_PRIMITIVE_INVALID_ATTRIBUTE /meshes/0/primitives/0/attributes/KHR_gaussian_"
    assert [e for e in validator_errors(tmp_path / "a.glb") if not e.startswith(unknown)] == []


def test_the_portable_exponential_is_the_real_one():
    powers = np.linspace(-80, 80, 10_001)
    np.testing.assert_allclose(exp(powers), np.exp(powers), rtol=1e-10)


def test_both_bikers_are_one_man_who_stands_on_the_ground(corpus):
    a, b = (read_splats(corpus / "splats" / f"biker.{e}").splats for e in ("spz", "compressed.ply"))
    assert_alike(a[::10], b[::10], 0.006)
    assert a.bounds[:, 1] == pytest.approx([0, 3.18], abs=0.01)


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("biker.spz", "d9ea9ebe7c28"),
        ("biker.compressed.ply", "e805f76772ba"),
        ("minimal-v2.spz", "caa77f6518ae"),
        ("minimal-v3.spz", "535ed23ea204"),
        ("playbot_sog_v2", "13308d6e23e1"),
        ("unitCube-ascii.ply", "76c97226a5d7"),
    ],
)
def test_real_files_give_the_same_bits_on_every_machine(corpus, name, digest):
    splats = read_splats(corpus / "splats" / name).splats
    parts = (splats.positions, splats.scales, splats.rotations, splats.opacities, splats.colors)
    assert hashlib.sha256(b"".join((p + 0).tobytes() for p in parts)).hexdigest()[:12] == digest
