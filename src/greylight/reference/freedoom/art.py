"""Which of Freedoom's pictures stands for each sheet, and the actors that fill a map."""

from greylight.looks.dream import sheets
from greylight.looks.dream.cards import tint_of

COLORS = 16  # of opponents
RIVAL_TYPE, GAUGE_TYPE = 20100, 20000  # a map thing's; a rival's is this plus its colour
GAUGE_UNITS = 2.0  # of a door's gap, in a degree of the pitch of the gauge that stands in it
PICKUP_TYPES = {"health": 20001, "ammo": 20002}
POSES = (*sheets.UPRIGHT_POSES, *sheets.FALLING_POSES)
"""ViZDoom does not say which frame an actor shows, so a rival's pitch is kept at its index here."""

_ROLES = ("wall 0", "wall 1", "door", "floor 0", "floor 1", "ceiling", "trim", "crate", "lid")
_THEMES = {
    "tech": "ESPITAN2 ESPIG2 BIGDOOR2 FLOOR4_8 FLOOR0_5 FLAT20 AQF018 CRATE2 CRATOP1",
    "factory": "CEMENT3 BROWNPIP BIGDOOR4 AQF001 AQF027 AQF016 AQF019 CRATE1 CRATOP2",
    "castle": "A-DBRI1 AROCK2 BIGDOR6A FLAT1_2 FLAT5_7 FLAT5_2 MFLR8_1 CRWDH64 CEIL1_1",
    "brick": "BRICK12 BRICK11 BIGDOOR3 AQF046 RROCK12 CEIL3_3 RROCK14 CRATE1 CRATOP2",
    "temple": "MARBLE2 MARBGRAY BIGDOOR7 DEM1_6 AQF076 FLOOR7_2 AQF075 CRWDH64 CEIL1_1",
    "desert": "A-BROCK2 BRICK7 BIGDOOR5 AQF048 RROCK11 CEIL3_1 FLAT8 CRWDH64 CEIL1_1",
}
_TEXTURES = {"lamp": "AQF012", "lamp out": "AQF013", "liquid": "STILL"}
_TEXTURES |= {"sky 0": "SKY1", "sky 1": "SKY3"}
_TEXTURES |= {
    f"{theme} {role}": name
    for theme, names in _THEMES.items()
    for role, name in zip(_ROLES, names.split(), strict=True)
}


def texture_of(sheet: int) -> str:
    return _TEXTURES[sheets.NAMES[sheet]]


def _show(pose: str, tics: int, action: str = "") -> str:
    number = POSES.index(pose)
    frame = f"PLAY {chr(ord('A') + number)}"
    bright = " Bright" if pose == "fire" else ""
    return f"{frame} 0 A_SetPitch({number})\n{frame} {tics}{bright} {action}"


def _shown(poses: list[str], tics: int, action: str = "") -> str:
    return "\n".join(_show(pose, tics, action) for pose in poses)


def _weapon(number: int, frame: str, tics: int) -> str:
    """The weapon's pose is kept in its count of shells."""
    count = f'{frame} 0 A_TakeInventory("Shell", 9)\n'
    count += f'{frame} 0 A_GiveInventory("Shell", {number + 1})\n'
    return f"{count}{frame} {tics}"


_STEPS = [f"step {n}" for n in range(4)]
_DECORATE = f"""
actor Walker : DoomPlayer {{
  Radius 10 Height 48 Player.ViewHeight 42.67 MaxStepHeight 17 +NOPAIN +INVULNERABLE
  Player.StartItem "Gun" Player.WeaponSlot 1, Gun
}}
actor NoPuff {{ +NOBLOCKMAP +NOGRAVITY +NODECAL States {{ Spawn: TNT1 A 1
  Stop }} }}
actor Gun : Weapon {{
  Weapon.AmmoType "Shell" Weapon.AmmoUse 0 +WEAPON.DONTBOB +WEAPON.AMMO_OPTIONAL
  States {{
  Select: SHTG A 0 A_Raise
    Loop
  Deselect: SHTG A 1 A_Lower
    Loop
  Ready: {_weapon(0, "SHTG A", 1)} A_WeaponReady(WRF_NOBOB)
    Loop
  Fire: SHTG A 0 A_GunFlash
    {_weapon(1, "SHTG A", 2)} A_FireBullets(2, 0, 1, 10, "NoPuff", 0)
    {_weapon(2, "SHTG A", 3)} Offset(0, 38)
    SHTG A 0 Offset(0, 32)
    Goto Ready
  Flash: SHTF B 3 Bright
    Stop
  }}
}}
actor Gauge {GAUGE_TYPE} {{
  Radius 1 Height 0 +NOGRAVITY +DONTGIB +NOTELEPORT
  States {{ Spawn: TNT1 A 0 A_SetAngle(pitch)
    TNT1 A 1 A_SetPitch((ceilingz - floorz) / {GAUGE_UNITS})
    Loop }}
}}
actor HealthBox : CustomInventory {PICKUP_TYPES["health"]} {{
  Scale 0.7 States {{ Spawn: MEDI A -1
    Stop
  Pickup: TNT1 A 0
    Stop }}
}}
actor AmmoCrate : HealthBox {PICKUP_TYPES["ammo"]} {{ States {{ Spawn: AMMO A -1
  Stop }} }}
actor Rival {{
  Health 70 Radius 10 Height 48 Speed 9 PainChance 256 Scale 0.857 MaxStepHeight 17
  Monster +LOOKALLAROUND +NOBLOOD -CANUSEWALLS
  States {{
  Spawn: PLAY E 0
    {_show("aim", 2, "A_Look")}
  See:
  Roam: PLAY A 0 A_LookEx(LOF_NOJUMP)
    PLAY A 0 A_Jump(70, "Near")
    {_shown(_STEPS, 3, "A_Wander")}
    Goto Choose
  Near: {_shown(_STEPS, 3, 'A_Chase("", "")')}
  Choose: PLAY A 0 A_Jump(3, "Give")
    PLAY A 0 A_Jump(150, "Aim", "Aim", "Shoot", "Shoot", "Duel", "Pain")
    Goto Roam
  Aim: {_show("aim", 10)}
    Goto Roam
  Duel: PLAY E 0 A_FaceTarget
  Shoot: {_shown(["aim", "fire", "aim", "fire", "aim", "fire"], 3)}
    Goto Roam
  Pain: {_show("hurt", 6)}
    Goto Roam
  Give: PLAY A 0 A_Die
  Death: PLAY H 0 A_NoBlocking
    {_shown(list(sheets.FALLING_POSES), 4)}
    PLAY N 50
  Return: PLAY N 10
    PLAY N 0 A_Respawn(0)
    Loop
  }}
}}
"""


def lumps(theme: str) -> dict[str, bytes]:
    """All of a WAD but its map."""
    actors = [_DECORATE]
    for color in range(COLORS):
        light, dark = ([round(part * most) for part in tint_of(color)] for most in (255, 40))
        ramp = f'Translation "88:111={light}:{dark}"'
        actors.append(f"actor Rival{color} : Rival {RIVAL_TYPE + color} {{ {ramp} }}")
    sky = texture_of(sheets.sky_of(theme))
    info = 'gameinfo { playerclasses = "Walker" }\n'
    info += f'map MAP01 "Arena" {{ sky1 = "{sky}" evenlighting }}'
    still = "flat STILL, 64, 64 { patch NUKAGE1, 0, 0 }"
    return {
        "DECORATE": "\n".join(actors).encode(),
        "MAPINFO": info.encode(),
        "TEXTURES": still.encode(),
    }
