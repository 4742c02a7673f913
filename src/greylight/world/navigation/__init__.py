"""Where a body can go in a level: a mesh of polygons and links, and paths on it."""
