"""Generated levels, played in ViZDoom with Freedoom's art: what the dream look learns from."""
