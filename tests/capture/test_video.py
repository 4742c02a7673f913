import av
import numpy as np
import pytest

from greylight.capture.video import write_video

COLORS = [(255, 0, 0), (0, 200, 0), (30, 60, 220), (0, 0, 0), (255, 255, 255)]


def flat(color, width=64, height=48):
    return np.full((height, width, 3), color, np.uint8)


def test_colours_are_bt709_in_limited_range_and_say_so(tmp_path):
    write_video(tmp_path / "a.mp4", map(flat, COLORS), fps=25)
    with av.open(tmp_path / "a.mp4") as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 25)
        tags = (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range)
        assert tags == (1, 1, 13, 1)
        frames = list(container.decode(stream))
    for frame, color in zip(frames, COLORS, strict=True):
        luma = 16 + 219 * np.dot(color, (0.2126, 0.7152, 0.0722)) / 255
        assert frame.to_ndarray()[:48].mean() == pytest.approx(luma, abs=1.5)
        assert frame.to_ndarray(format="rgb24")[24, 32] == pytest.approx(color, abs=4)


def test_odd_sides_are_padded_with_their_edge(tmp_path):
    write_video(tmp_path / "a.mp4", [flat(200, 33, 17)], fps=30)
    with av.open(tmp_path / "a.mp4") as container:
        (frame,) = container.decode(video=0)
    assert (frame.width, frame.height) == (34, 18)
    assert frame.to_ndarray(format="rgb24").min() > 190


@pytest.mark.parametrize("written", [0, 3])
def test_an_interruption_leaves_the_old_file_and_no_scraps(tmp_path, written):
    def interrupted():
        yield from map(flat, COLORS[:written])
        raise KeyboardInterrupt

    (tmp_path / "a.mp4").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write_video(tmp_path / "a.mp4", interrupted(), fps=30)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_the_same_frames_give_the_same_bytes_whatever_is_in_memory(tmp_path):
    random, files = np.random.default_rng(0), set()
    scene = random.integers(0, 256, (16, 40, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    for _ in range(12):
        litter = [random.bytes(size) for size in random.integers(100, 90_000, 200)]
        litter.clear()
        write_video(tmp_path / "a.mp4", (scene[:, n : n + 96] for n in range(30)), 30)
        files.add((tmp_path / "a.mp4").read_bytes())
    assert len(files) == 1
