"""Draws at half the size, and enlarges that with a network that the G-buffer guides."""
