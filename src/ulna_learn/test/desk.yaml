# Shapes, places and spreads that no built-in scene has.
version: 1
objects:
  box: {tray: [0.11, 0.08, 0.03], fixed: true, at: [0.15, -0.16], spread: {xy: [0.015, 0.015], yaw: 0.5}}
  eraser:
    box: [0.045, 0.02, 0.012]
    color: [0.9, 0.9, 0.8]
    at: [0.21, 0.02]
    spread: {xy: [0.035, 0.04], yaw: 3.14, mass: 0.01, friction: 0.3}
  glue:
    cylinder: [0.02, 0.06]
    mass: 0.03
    color: [0.9, 0.7, 0.1]
    at: [0.17, 0.13]
    spread: {xy: [0.03, 0.03], mass: 0.015}
spread: {servo: {stiffness: 0.1, torque: 0.1, speed: 0.1}}
task: Put the eraser in the box, and stand the glue stick in front of the arm
success:
  - inside: {object: eraser, container: box}
  - near: {object: glue, at: [0.24, -0.03]}
time_limit: 40
