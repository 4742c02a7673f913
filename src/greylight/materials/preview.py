"""Lit pictures of materials, and contact sheets of them."""

import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from greylight.arrays import Array
from greylight.materials.fields import blur, grid, ramp
from greylight.materials.mapfiles import map_pictures
from greylight.materials.maps import Maps
from greylight.srgb import to_srgb

LAMP, EYE = (-0.55, 0.7, 0.62), (0.15, -0.45, 1.1)  # from the tile's centre, in sides: up is +y
LAMP_COLOUR = np.array([1.6, 1.48, 1.3], np.float32)
SKY_COLOUR = np.array([0.24, 0.27, 0.31], np.float32)
SHADOW_STEPS = (0.002, 0.004, 0.008, 0.014, 0.024)  # towards the lamp, in sides
CELL_PX, CAPTION_PX, GAP_PX = 400, 40, 8
PAPER, INK = "#1b1c1f", "#dcdcdc"


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt(_dot(vectors, vectors))[..., None]


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i", first, second)


def lit(maps: Maps) -> Array:
    """(S, S, 3) uint8: the tile seen square on, under a low lamp and a dim sky."""
    right, down = grid(len(maps.height))
    place = np.dstack([right - 0.5, 0.5 - down, np.zeros_like(right)])
    light, view = (_unit(np.array(point, np.float32) - place) for point in (LAMP, EYE))
    normal, half = maps.normal, _unit(light + view)
    facing, seen = np.maximum(_dot(normal, light), 0), np.maximum(_dot(normal, view), 0.05)

    metallic = maps.metallic[..., None]
    diffuse, mirror = maps.albedo * (1 - metallic), 0.04 + (maps.albedo - 0.04) * metallic
    alpha = np.maximum(maps.roughness, 0.12) ** 2
    lobe = (alpha / (_dot(normal, half) ** 2 * (alpha**2 - 1) + 1)) ** 2  # GGX, times π
    gloss = lobe * 0.5 / (2 * facing * seen * (1 - alpha) + (facing + seen) * alpha + 1e-4)
    direct = (diffuse + mirror * gloss[..., None]) * (facing * _unshadowed(maps))[..., None]

    sunk = (blur(maps.height, 0.012) - maps.height) / (0.012 * maps.size_m)
    open_sky = np.clip(1 - 1.6 * sunk, 0.25, 1)
    reflected_up = 2 * seen * normal[..., 1] - view[..., 1]
    reflected_sky = 0.5 + 1.6 * ramp(reflected_up, -0.1 - alpha, 0.8 + alpha)
    ambient = (diffuse + mirror * reflected_sky[..., None]) * open_sky[..., None]
    radiance = LAMP_COLOUR * direct + SKY_COLOUR * ambient
    return np.round(255 * to_srgb(radiance / (1 + radiance**3) ** (1 / 3))).astype(np.uint8)


def _unshadowed(maps: Maps) -> Array:
    size, reach = len(maps.height), np.hypot(LAMP[0], LAMP[1])
    horizon = np.zeros_like(maps.height)
    for step in SHADOW_STEPS:
        down, right = round(step * size * LAMP[1] / reach), round(-step * size * LAMP[0] / reach)
        if down or right:
            rise = np.roll(maps.height, (down, right), (0, 1)) - maps.height
            horizon = np.maximum(horizon, rise * size / (np.hypot(down, right) * maps.size_m))
    return ramp(horizon, 1.3 * LAMP[2] / reach, 0.5 * LAMP[2] / reach)


def sheet_cell(maps: Maps, caption: str) -> Image.Image:
    """The lit tile over its five maps. It is rolled half round, to put any seam in the middle."""
    half = len(maps.height) // 2
    parts = (maps.albedo, maps.height, maps.roughness, maps.metallic)
    albedo, height, roughness, metallic = (np.roll(part, (half, half), (0, 1)) for part in parts)
    pictures = map_pictures(maps).values()
    small = CELL_PX // len(pictures)
    cell = Image.new("RGB", (CELL_PX, CELL_PX + small + CAPTION_PX), PAPER)
    preview = Image.fromarray(lit(Maps(albedo, height, roughness, metallic, maps.size_m)))
    cell.paste(preview.resize((CELL_PX, CELL_PX), Image.Resampling.LANCZOS))
    for index, pixels in enumerate(pictures):
        picture = Image.fromarray((pixels >> 8 * (pixels.itemsize - 1)).astype(np.uint8))
        cell.paste(picture.resize((small, small), Image.Resampling.BOX), (index * small, CELL_PX))
    text = textwrap.fill(caption, 56, max_lines=2, placeholder=" ...")
    ImageDraw.Draw(cell).text((2, CELL_PX + small + 3), text, INK, ImageFont.load_default(14))
    return cell


def contact_sheet(cells: Sequence[Image.Image]) -> Image.Image:
    columns = min(len(cells), int(np.ceil(np.sqrt(1.3 * len(cells)))))
    rows = -(-len(cells) // columns)
    width, height = (side + GAP_PX for side in cells[0].size)
    sheet = Image.new("RGB", (columns * width + GAP_PX, rows * height + GAP_PX), PAPER)
    for index, cell in enumerate(cells):
        sheet.paste(cell, (GAP_PX + index % columns * width, GAP_PX + index // columns * height))
    return sheet
