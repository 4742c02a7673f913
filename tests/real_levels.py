"""The corpus's levels that are plain meshes, by their paths in its `levels` folder."""

MESH_LEVELS = [
    "avian_character_demo.glb",
    "ecctrl_testMap.glb",
    "godot_truck_town/town_model.gltf",
    "godot_zdm2.glb",
    "recast_dungeon.obj",
    "recast_nav_test.obj",
]
