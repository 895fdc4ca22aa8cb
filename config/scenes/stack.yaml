version: 1
objects:
  red:
    box: [0.025, 0.025, 0.025]
    color: [0.85, 0.2, 0.17]
    at: [0.22, -0.06]
    spread: {xy: [0.03, 0.03], yaw: 0.6}
  green:
    box: [0.035, 0.035, 0.025]
    mass: 0.04
    color: [0.2, 0.65, 0.3]
    at: [0.21, 0.07]
    spread: {xy: [0.03, 0.03], yaw: 0.6}
task: Stack the red cube on the green block
success: {above: {object: red, target: green}}
