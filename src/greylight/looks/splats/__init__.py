"""Splats in a frame. They keep their captured light, so all looks draw them alike."""
