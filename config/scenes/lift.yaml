version: 1
objects:
  cube:
    box: [0.025, 0.025, 0.025]
    color: [0.85, 0.2, 0.17]
    at: [0.22, 0.0]
    spread: {xy: [0.04, 0.08], yaw: 0.78}
task: Lift the cube
success: {above: {object: cube, height: 0.04}}
time_limit: 12
