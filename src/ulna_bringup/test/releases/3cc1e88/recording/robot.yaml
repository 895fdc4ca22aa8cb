version: 1
name: so101
urdf: robot.urdf
meshes: package://example-robot-data/robots/so_arm_description/urdf/so101.urdf
tcp: gripper_frame_link
wrist:
  link: wrist_link
  offset:
  - 0
  - 0
  - 0.0181
gripper: gripper
all_joints:
  armature: 0.028
  damping: 0.6
  friction: 0.052
  max_speed: 4.0
joints:
  shoulder_pan:
    home: 0.0
    rest: 0.0
  shoulder_lift:
    home: -0.3
    rest: -1.73
  elbow_flex:
    home: 0.4
    rest: 1.67
    task_range:
    - -1.19
    - 1.69
    max_speed: 2.5
  wrist_flex:
    home: 0.6
    rest: 1.05
  wrist_roll:
    home: 0.0
    rest: 0.0
  gripper:
    home: 0.5
    max_torque: 1.5
servo:
  stiffness: 8.9
  back_emf: 0.5486
  stall_torque: 1.91
  slew: 5.22
  steps_per_turn: 4096
  delay: 0.02
sim:
  table_height: -0.0024
  cube:
  - 0.22
  - 0.02
hardware:
  ids:
    shoulder_pan: 1
    shoulder_lift: 2
    elbow_flex: 3
    wrist_flex: 4
    wrist_roll: 5
    gripper: 6
  voltage:
  - 4.3
  - 13.0
  max_temperature: 60
  rate: 100
teleop:
  gripper_open: 1.0
cameras:
  wrist:
    link: gripper_frame_link
    pose:
      xyz:
      - -0.01
      - -0.055
      - -0.08
      rpy:
      - -0.45
      - 0
      - 0
    fov: 1.1
    width: 64
    height: 48
    rate: 10
floor_height: -0.05
probes:
  tip:
    link: gripper_frame_link
