// Line drawings on a square of 24, as path data: for buttons as SVG, and for the map as Path2D.

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

export const ICONS = {
  select: "M6 3.5v15.5l4.2-4 2.8 6 2.6-1.2-2.8-5.8H18.5Z",
  room: "M4 5h16v14H4Z",
  polygon: "M4 9l8-5 8 4-2 11H7Z",
  pillar: "M5 4h14M5 20h14M8 4v16M12 7v10M16 4v16",
  stairs: "M3 20h5v-5h4.5v-5H17V5h4",
  partition: "M3 5h18v14H3ZM12 5v4.5M12 14.5V19",
  door: "M4 20h16M7 20V4h10v16M13.5 12v1",
  wire: `${ring(5.5, 17.5, 2.5)}M7.5 15.5C10 9 14 7 20 7M16.5 3.5 20 7l-3.5 3.5`,
  play: "M7 4.5v15L19.5 12Z",
  spawn: `${ring(12, 7.5, 3.5)}M5 20c0-8 14-8 14 0Z`,
  lamp: "M9 16c0-3-3-3.5-3-7a6 6 0 0 1 12 0c0 3.5-3 4-3 7ZM10 20h4",
  prop: "M12 3l8 4.5v9L12 21l-8-4.5v-9ZM4 7.5l8 4.5 8-4.5M12 12v9",
  key: `${ring(8, 15.5, 4)}M11 12.5 19.5 4M16.5 7l3 3`,
  switch: "M12 3v9M7 6.5a7.5 7.5 0 1 0 10 0",
  trigger: "M13.5 3 5 13.5h6L10.5 21 19 10.5h-6Z",
  lift: "M4 20h16M12 16V4M7.5 8.5 12 4l4.5 4.5",
  wall: "M3 5h18v14H3ZM13 5l-3 5 4 3-3 6",
  health: "M9.5 4h5v5.5H20v5h-5.5V20h-5v-5.5H4v-5h5.5Z",
  ammo: "M5 20V9l2.5-5L10 9v11ZM14 20V9l2.5-5L19 9v11Z",
  goal: "M6 21V4h13l-3 4.5 3 4.5H6",
  lock: "M6 11h12v9H6ZM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  undo: "M8.5 5 4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H10",
  redo: "M15.5 5 20 9.5 15.5 14M20 9.5H9.5a5 5 0 0 0 0 10H14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  close: "M7 7l10 10M17 7 7 17",
};
