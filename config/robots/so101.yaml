# The SO-101 follower arm, with six Feetech STS3215 servos. docs/robots.md explains each key.
version: 1
name: so101
urdf: ../../urdf/so101.urdf
meshes: package://example-robot-data/robots/so_arm_description/urdf/so101.urdf

tcp: gripper_frame_link
wrist: {link: wrist_link, offset: [0, 0, 0.0181]}  # where the flex and roll axes cross
gripper: gripper

# Motor and gearbox, from Rhoban's BAM fit of the 7.4 V servo.
all_joints: {armature: 0.028, damping: 0.60, friction: 0.052, max_speed: 4.0, max_acceleration: 40.0}

joints:
  shoulder_pan: {home: 0.0, rest: 0.0}
  shoulder_lift: {home: -0.3, rest: -1.73}
  # The elbow is straight at -1.2885; beyond that it folds the wrong way.
  elbow_flex: {home: 0.5, rest: 1.67, task_range: [-1.19, 1.69]}
  wrist_flex: {home: 0.6, rest: 1.05}
  wrist_roll: {home: 0.0, rest: 0.0}
  gripper: {home: 0.5, max_torque: 1.5}

servo:
  stiffness: 8.9      # at 7.4 V with P = 16, which LeRobot leaves in the servos
  back_emf: 0.5486
  stall_torque: 1.91  # the datasheet's
  slew: 5.22
  acceleration: 39.0  # with 254 in registers 85 and 41
  steps_per_turn: 4096
  delay: 0.01         # assumed

guard:
  ignore:  # never nearer than 4 mm, so measuring them would only cost time
    - [upper_arm_link, base_link]
    - [gripper_link, lower_arm_link]
    - [moving_jaw_so101_v1_link, lower_arm_link]
    - [moving_jaw_so101_v1_link, wrist_link]
  table: -0.0024  # the underside of the base

sim:
  table_height: -0.0024  # the underside of the base

hardware:
  ids: {shoulder_pan: 1, shoulder_lift: 2, elbow_flex: 3, wrist_flex: 4, wrist_roll: 5, gripper: 6}
  voltage: [4.3, 13.0]  # kits run on 5, 7.4 or 12 V; a 7.4 V servo on 12 V raises its own alarm
  max_temperature: 65
  travel_degrees:  # from stop to stop, in owners' published calibrations
    shoulder_pan: [198, 242]
    shoulder_lift: [200, 213]
    elbow_flex: [193, 196]
    wrist_flex: [200, 208]
    wrist_roll: [336, 340]
    gripper: [117, 136]

teleop:
  gripper_open: 1.2  # rad with the trigger slack; the full range opens to 100°

cameras:
  wrist: {link: gripper_frame_link, pose: {xyz: [-0.01, -0.055, -0.08], rpy: [-0.45, 0, 0]}, fov: 1.1}
  # To the left of the arm, which from straight above would hide what it picks up.
  overhead: {pose: {xyz: [0.04, 0.3, 0.54], rpy: [-2.55, 0, -2.66]}, fov: 0.75}
