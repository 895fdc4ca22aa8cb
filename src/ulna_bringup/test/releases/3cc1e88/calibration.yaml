version: 1
robot: so101
servo_model: 777
joints:
  shoulder_pan: {id: 1, homing_offset: -600, range_min: 724, range_max: 3296, zero: 2010.0, sign: 1}
  shoulder_lift: {id: 2, homing_offset: 931, range_min: 849, range_max: 3193, zero: 2021.0, sign: 1}
  elbow_flex: {id: 3, homing_offset: -1538, range_min: 896, range_max: 3168, zero: 2032.0, sign: 1}
  wrist_flex: {id: 4, homing_offset: -7, range_min: 928, range_max: 3158, zero: 2043.0, sign: 1}
  wrist_roll: {id: 5, homing_offset: 1524, range_min: 199, range_max: 3909, zero: 2054.0, sign: 1}
  gripper: {id: 6, homing_offset: -945, range_min: 1405, range_max: 2725, zero: 1518.8, sign: 1}
