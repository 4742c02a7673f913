"""Posed photographs: their formats and lenses, and points to start from."""
