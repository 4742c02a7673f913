import pytest
import spark
from clouds import random_splats

import greylight as gl
from greylight.metrics.psnr import psnr
from greylight.render.splats.still import still_of
from greylight.splats.files import write_splats


@pytest.mark.skipif(not spark.installed(), reason=spark.NEEDS)
def test_spark_opens_what_we_write_and_shows_our_picture(tmp_path):
    splats, camera, size = random_splats(300, 2), gl.Camera((2, 1, 2.5), (0, 0, 0), 70), (160, 90)
    ours = still_of(splats, camera, size).color.clip(0, 1)
    with spark.opened() as viewer:
        for name in ("ours.ply", "ours.spz"):
            write_splats(splats, tmp_path / name)
            assert viewer.load(tmp_path / name) == len(splats)
            viewer.draw(camera, size)
            assert psnr(viewer.picture(), ours) > 35 > psnr(viewer.picture()[::-1], ours) + 10
