// Random gestures, made with the editor's own model. Gives the level after each one that did anything.
async ({ seed, count, step }) => {
  const model = (name) => import(`./model/${name}.js`);
  const [g, { withRoom }, { planOf }, reshape, doors, arrange, { withRoomKeys }, { withThing, KINDS }] =
    await Promise.all(["geometry", "rooms", "plan", "reshape", "doors", "arrange", "heights", "things"].map(model));
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const any = (items) => items[Math.floor(random() * items.length)];
  const point = (reach) => [0, 1].map(() => g.mm(g.toStep((random() * 2 - 1) * reach, step)));
  const box = (reach) => {
    const corner = point(9);
    return g.rectangle(corner, g.add(corner, point(reach)));
  };
  const room = (level) => any(planOf(level).rooms);
  const chosen = (level) => new Set([room(level).id]);
  const wall = (level) => {
    const { id, spec } = room(level);
    const [a, b] = any(g.edgesOf(spec.outline));
    return { id, a, b, point: a, middle: g.between(a, b, 0.2 + 0.6 * random()) };
  };
  const aim = { reach: 0.4, step: 0.5 };
  const gestures = {
    room: (level) => withRoom(level, "room", box(8)).level,
    polygon(level) {
      const centre = point(8);
      return withRoom(level, "room", [0, 1, 2, 3].map(() => g.tidy(g.add(centre, point(5))))).level;
    },
    pillar: (level) => withRoom(level, "pillar", box(2)).level,
    stairs: (level) => withRoom(level, "stairs", box(4), point(1)).level,
    door: (level) => doors.withDoor(level, "door", wall(level).middle, aim).level,
    partition: (level) => doors.withWallToggled(level, wall(level).middle, aim).level,
    corner(level) {
      const corner = wall(level);
      return reshape.withCornerMoved(level, corner, g.add(corner.point, point(2)), random() < 0.3);
    },
    wall(level) {
      const held = wall(level);
      const walls = reshape.joinedWalls(planOf(level), held, random() < 0.3);
      return reshape.withWallsMoved(level, walls, g.times(g.outward(held.a, held.b), point(2)[0]));
    },
    split(level) {
      const held = wall(level);
      return reshape.withWallSplit(level, held, held.middle);
    },
    uncorner: (level) => reshape.withoutCorner(level, wall(level)),
    move: (level) => arrange.arranged(level, chosen(level), { by: point(4) }),
    rotate: (level) => arrange.arranged(level, chosen(level), { degrees: any([90, 15]), pivot: point(3) }),
    paste: (level) => arrange.pasted(level, JSON.parse(JSON.stringify(arrange.copyOf(level, chosen(level)))), point(6))?.level,
    remove: (level) => arrange.without(level, chosen(level)),
    raise: (level) => withRoomKeys(level, chosen(level), (each) => (each.parent ? {} : { floor: each.floor + 0.5 })),
    place: (level) => withThing(level, any(Object.keys(KINDS)), point(8), { reach: 0.4 }).level,
  };
  const made = [];
  for (let level = {}; made.length < count; ) {
    const name = planOf(level).rooms.length < 3 ? "room" : any(Object.keys(gestures));
    const next = gestures[name](level);
    if (next && next !== level && planOf(next).rooms.length) made.push([name, JSON.stringify((level = next))]);
  }
  return made;
};
