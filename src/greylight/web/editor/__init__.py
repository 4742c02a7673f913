"""The host's side of the level editor. The page is `static/edit/`."""
