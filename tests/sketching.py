"""Driving the editor's page with a real mouse and keyboard, at places given in metres."""

import re

from playwright.sync_api import expect

EDITOR = "(await import('./main.js')).editor"


class Sketch:
    def __init__(self, page, link, size=(1100, 700), game=False):
        """Without `game`, the 3D view is left empty, which is quicker."""
        self.page = page
        if not game:
            page.route(re.compile(r"\d/\?key="), lambda route: route.fulfill(body=""))
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.goto(link.replace("/?", "/edit/?"))
        expect(page.locator("#notice")).to_be_hidden()

    def read(self, expression, argument=None):
        """The value of an expression over `editor` and `argument`."""
        script = f"async argument => {{ const editor = {EDITOR}; return {expression}; }}"
        return self.page.evaluate(script, argument)

    def settle(self):
        """Wait until the host has every edit, and the page shows its answer."""
        while not self.read("editor.draft.isIdle"):
            self.page.wait_for_timeout(5)
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def pixel(self, point):
        box = self.page.locator("#map").bounding_box()
        x, y = self.read("editor.camera.toScreen(argument)", list(point))
        assert 0 < x < box["width"] and 0 < y < box["height"], f"{point} is out of view"
        return box["x"] + x, box["y"] + y

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def hover(self, point, steps=1):
        self.page.mouse.move(*self.pixel(point), steps=steps)

    def click(self, point, tool=None, count=1):
        self.press(*filter(None, [tool]))
        self.page.mouse.click(*self.pixel(point), click_count=count)

    def drag(self, start, end, tool=None, drop=True):
        self.press(*filter(None, [tool]))
        self.hover(start)
        self.page.mouse.down()
        self.hover(end, steps=3)
        if drop:
            self.page.mouse.up()

    def field(self, key):
        """Of the latest selection, whose form is shown only in the next frame."""
        self.page.evaluate("new Promise(requestAnimationFrame)")
        return self.page.locator(f".field[data-key={key}]").locator("input[type=text], select")

    def fill(self, key, text):
        self.field(key).first.fill(text)
        self.press("Enter")
