"""Driving the play page in a browser, and reading its canvas."""

import base64
import io
import math

import numpy as np
from hosting import pose_of, until
from PIL import Image
from playwright.sync_api import expect

DEGREES_PER_PIXEL = 0.11  # as in input.js


def enter(page, link):
    """Open a link and wait for its first picture. Returns the player's name."""
    page.goto(link)
    expect(page.locator("#notice")).to_be_hidden()
    return page.locator("#name").input_value()


def pixels_of(page, canvas="picture"):
    """(H, W, 3) int."""
    address = page.evaluate("id => document.getElementById(id).toDataURL()", canvas)
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    return np.array(image.convert("RGB"), int)


def aim_at(page, server, point, name=None):
    """Chromium's remote control cannot move a locked pointer, so this sends the page its event."""
    before = pose_of(server, name)
    x, y, z = (b - a for a, b in zip(before.eye, point, strict=True))
    yaw, pitch = math.degrees(math.atan2(x, -z)), math.degrees(math.atan2(y, math.hypot(x, z)))
    right, down = yaw - before.yaw, before.pitch - pitch
    moved = {"movementX": right / DEGREES_PER_PIXEL, "movementY": down / DEGREES_PER_PIXEL}
    page.evaluate("moved => dispatchEvent(new MouseEvent('mousemove', moved))", moved)

    def is_aimed():
        now = pose_of(server, name)
        return math.hypot(now.yaw - yaw, now.pitch - pitch) < 0.3

    until(is_aimed)
