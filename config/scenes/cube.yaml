# A robot file's `sim.cube` and `sim.tray` replace these two places. docs/scenes.md has each key.
version: 1
objects:
  tray: {tray: [0.09, 0.09, 0.016], fixed: true, color: [0.2, 0.45, 0.75], at: [0.2, 0.13]}
  cube:
    box: [0.025, 0.025, 0.025]
    mass: 0.02
    color: [0.85, 0.2, 0.17]
    at: [0.235, 0.0]
    spread: {xy: [0.03, 0.03], yaw: 0.6}
task: Put the cube in the tray
success: {inside: {object: cube, container: tray}}
