version: 1
extends: so101
name: so101
payload: 0.05
floor_height: -0.05
joints:
  elbow_flex: {max_speed: 2.5, home: 0.4}
servo: {delay: 0.02}
hardware: {rate: 100, max_temperature: 60}
teleop: {gripper_open: 1.0}
sim: {cube: [0.22, 0.02]}
cameras:
  overhead: null
  wrist: {width: 64, height: 48, rate: 10}
probes:
  tip: {link: gripper_frame_link}
