# Two arms in one world. Only the left one reaches the cube, and only the right one the tray.
version: 1
table: {size: [0.7, 1.1]}
robots:
  left: {at: [0.0, 0.17]}
  right: {at: [0.0, -0.17]}
objects:
  tray: {tray: [0.09, 0.09, 0.016], fixed: true, color: [0.2, 0.45, 0.75], at: [0.2, -0.29]}
  cube:
    box: [0.025, 0.025, 0.025]
    color: [0.85, 0.2, 0.17]
    at: [0.22, 0.24]
    spread: {xy: [0.025, 0.025], yaw: 0.6}
task: Pass the cube from the left arm to the right, and put it in the tray
success: {inside: {object: cube, container: tray}}
time_limit: 40
