"""Crops of frames at full size, through Lanczos and through the upscaler."""

from PIL import Image, ImageDraw, ImageFont

import greylight as gl
from greylight.scene.tour import tour

SIZE, HALF, CROP, ZOOM, GAP = (1280, 720), (640, 360), (280, 158), 2, 4
VIEWS = {"dungeon": (500, 300), "industrial": (500, 300), "alley": (440, 230)}  # each crop's corner
LABELS = ("640x360, Lanczos", "640x360, upscaled", "drawn at 1280x720")


def three_ways(name):
    level = gl.load_level(name)
    *_, stop = tour(level, 2, 1 / 4)
    for size, upscale in ((HALF, False), (SIZE, True), (SIZE, False)):
        with gl.Renderer(level, size, upscale=upscale) as renderer:
            image = Image.fromarray(renderer.draw(stop.snapshot, stop.camera).image)
            assert not renderer.warnings, renderer.warnings
        yield image.resize(SIZE, Image.Resampling.LANCZOS)


def upscale(scratch):
    width, height = (ZOOM * side + GAP for side in CROP)
    sheet = Image.new("RGB", (len(LABELS) * width - GAP, len(VIEWS) * height - GAP))
    for row, (name, (left, top)) in enumerate(VIEWS.items()):
        for column, image in enumerate(three_ways(name)):
            crop = image.crop((left, top, left + CROP[0], top + CROP[1]))
            crop = crop.resize((width - GAP, height - GAP), Image.Resampling.NEAREST)
            sheet.paste(crop, (column * width, row * height))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for column, label in enumerate(LABELS):
        pen.text((column * width + 12, 10), label, font=font, stroke_width=2, stroke_fill="black")
    return sheet
