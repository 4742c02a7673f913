"""Make pictures/splat-lift.jpg: a frame of the default level, lifted and seen from three places."""

from pathlib import Path

import numpy as np
from PIL import Image

import greylight as gl
from greylight.render.splats.still import still_of
from greylight.splats.lift.depth_files import DepthMap
from greylight.splats.lift.lifting import lift
from greylight.splats.lift.photo import Photo

SIZE, CELL, FOV = (1120, 700), (560, 350), 84


def main():
    level = gl.load_level(None)
    with gl.Renderer(level, size=SIZE) as renderer:
        camera = gl.Camera(position=(-0.1, 1.6, 3.5), target=(0.7, 1.4, -2), fov=FOV)
        frame = renderer.draw(gl.World(level, seed=0), camera)
        photo = Photo(np.asarray(Image.fromarray(frame.image).convert("RGBA")), FOV)
        scene = lift(photo, DepthMap(frame.depth, "metres"))
    views = [(scene.eye, scene.target), ((0.3, 1.6, -2), (-1, 1.2, -7)), ((0, 4, 0), (-0.7, 1, -5))]
    cameras = [gl.Camera(position=eye, target=target, fov=FOV) for eye, target in views]
    sheet = np.hstack([still_of(scene.splats, camera, SIZE).color for camera in cameras])
    picture = Image.fromarray(np.rint(sheet.clip(0, 1) * 255).astype(np.uint8))
    picture = picture.resize((3 * CELL[0], CELL[1]), Image.Resampling.LANCZOS)
    picture.save(Path(__file__).parents[1] / "pictures" / "splat-lift.jpg", quality=88)


if __name__ == "__main__":
    main()
