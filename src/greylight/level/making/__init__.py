"""`greylight new`: a level for a designer to go on with, from a seed, a sentence or a picture.

sentence ─► Brief ─► growth, or tracing ─► quest ─► Layout ─► fitting ─► Design ─► text
"""
