"""Quake and TrenchBroom `.map` files: brushes to meshes, and entities to the game's own."""
