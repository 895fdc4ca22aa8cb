version: 1
objects:
  bin: {tray: [0.1, 0.07, 0.025], fixed: true, color: [0.3, 0.3, 0.3], at: [0.16, -0.15], yaw: 0.5, spread: {xy: [0.015, 0.015], yaw: 0.3}}
  eraser:
    box: [0.045, 0.02, 0.014]
    mass: 0.03
    friction: 0.8
    at: [0.21, 0.07]
    spread: {xy: [0.04, 0.05], yaw: 1.57, mass: 0.015, friction: 0.2}
  bottle: {cylinder: [0.03, 0.05], mass: 0.05, at: [0.26, -0.04], spread: {xy: [0.01, 0.01]}}
task: Put the eraser in the bin
success: {inside: {object: eraser, container: bin}}
