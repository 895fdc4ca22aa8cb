version: 1
objects:
  red_tray: {tray: [0.08, 0.08, 0.016], fixed: true, color: [0.6, 0.2, 0.2], at: [0.17, 0.16]}
  blue_tray: {tray: [0.08, 0.08, 0.016], fixed: true, color: [0.2, 0.3, 0.6], at: [0.17, -0.16]}
  cube:
    box: [0.025, 0.025, 0.025]
    color: [0.85, 0.2, 0.17]
    at: [0.22, -0.045]
    spread: {xy: [0.03, 0.02], yaw: 0.6}
  peg:
    cylinder: [0.024, 0.03]
    color: [0.2, 0.45, 0.85]
    at: [0.22, 0.045]
    spread: {xy: [0.03, 0.02]}
task: Put the cube in the red tray and the peg in the blue tray
success:
  - inside: {object: cube, container: red_tray}
  - inside: {object: peg, container: blue_tray}
time_limit: 35
