"""An editor hosted on a loopback port, and a client that speaks its page's protocol."""

import json
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from flat_renderer import FlatRenderer
from hosting import PATIENCE_S, host_secret, route, serving
from websockets.sync.client import connect

from greylight.level.drafting.draft import Draft
from greylight.web.editor.editor import Editor
from greylight.web.editor.protocol import PART_BYTES
from greylight.web.editor.routes import editor_routes
from greylight.web.game import Game


def box(x0, z0, x1, z1, **keys):
    return {"outline": [[x0, z0], [x1, z0], [x1, z1], [x0, z1]], **keys}


def change(op, *path, value=None):
    return {"op": op, "path": path, "value": value}


@contextmanager
def edited(path, open_renderer=lambda level: FlatRenderer(), tell=print, cache=None, **options):
    """The server, with its `editor`. Unsaved drafts go to the folder `cache`, or else are lost."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as spare:
        with patch("greylight.level.drafting.rescue.cache_dir", lambda: Path(cache or spare)):
            editor = Editor(Draft(path, **options), tell)
        game = Game(editor.open, open_renderer, tell=tell, routes=partial(editor_routes, editor))
        with serving(game) as server:
            server.editor = editor
            yield server
        editor.close()


@contextmanager
def tab(link, page="", **options):
    address = route(link, "edit/socket", "ws")
    with connect(address, proxy=None, max_queue=None, max_size=None, **options) as socket:
        yield Tab(socket, host_secret(link), page)


class Tab:
    def __init__(self, socket, secret, page):
        self.socket = socket
        self.schema = self.document = self.findings = self.players = self.heights = None
        self.refusals, self.notices = [], []
        self.send("hello", host=secret, page=page)
        self.id = self.heard("document")["ack"]

    @property
    def data(self):
        return self.document["data"]

    def send(self, type, **fields):
        text = json.dumps({"type": type, **fields})
        if len(text) < PART_BYTES:
            return self.socket.send(text)
        for start in range(0, len(text) + 1, PART_BYTES):
            self.socket.send(text[start : start + PART_BYTES].encode())

    def heard(self, type, wanted=lambda message: True):
        while not (getattr(self, type) and wanted(getattr(self, type))):
            message = json.loads(self.socket.recv(PATIENCE_S))
            setattr(self, message["type"], message)
            if kept := {"refused": "refusals", "notice": "notices"}.get(message["type"]):
                getattr(self, kept).append(message["text"])
        return getattr(self, type)

    def ask(self, type, **fields):
        """Why it was refused, or None."""
        self.id += 1
        before = len(self.refusals)
        self.send(type, id=self.id, **fields)
        self.heard("document", lambda document: document["ack"] == self.id)
        return self.refusals[before] if self.refusals[before:] else None

    def edit(self, *changes, **fields):
        return self.ask("edit", **{"base": self.document["revision"], "changes": changes, **fields})

    def found(self, wanted=lambda findings: True):
        revision = self.document["revision"]
        return self.heard("findings", lambda f: f["revision"] >= revision and wanted(f))
