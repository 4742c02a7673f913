"""Doom WADs, with binary and UDMF maps. docs/doom.md says what becomes of each part."""
