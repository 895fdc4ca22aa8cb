# A six-joint arm with a spherical wrist. It exists only in simulation.
version: 1
name: arm6
urdf: ../../urdf/arm6.urdf

tcp: gripper_frame_link
wrist: {link: wrist_link}
gripper: gripper

all_joints: {armature: 0.02, damping: 0.4, friction: 0.04, max_speed: 4.0, max_acceleration: 40.0}

joints:
  base_yaw: {home: 0.0, rest: 0.0}
  shoulder_pitch: {home: 0.3, rest: -1.58}
  # The elbow is straight at -1.5708.
  elbow_pitch: {home: 0.0, rest: 1.33, task_range: [-1.47, 1.35]}
  forearm_roll: {home: 0.0, rest: 0.0}
  wrist_pitch: {home: 1.0, rest: 0.25}
  wrist_roll: {home: 0.0, rest: 0.0}
  gripper: {home: 0.5}

servo: {stiffness: 18.0, back_emf: 0.35, stall_torque: 4.0, slew: 5.0, delay: 0.01}

cameras:
  wrist: {link: gripper_frame_link, pose: {xyz: [-0.01, -0.055, -0.08], rpy: [-0.45, 0, 0]}, fov: 1.1}
  # To the left of the arm, which from straight above would hide what it picks up.
  overhead: {pose: {xyz: [0.04, 0.3, 0.54], rpy: [-2.55, 0, -2.66]}, fov: 0.75}
