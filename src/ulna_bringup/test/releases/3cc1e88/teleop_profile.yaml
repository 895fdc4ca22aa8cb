version: 1
settings:
  arm_speed: 2.0
pivots:
  left:
  - 0.0
  - 0.0
  - 0.0
  right:
  - 0.01
  - -0.02
  - 0.08
