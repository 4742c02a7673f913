"""What the importers (`gltf`, `obj`, `doom` and `quake`) share."""
