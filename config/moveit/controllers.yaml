# The two actions that Ulna's controller manager serves.
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager
moveit_simple_controller_manager:
  controller_names: [joint_trajectory_controller, gripper_controller]
  joint_trajectory_controller:
    type: FollowJointTrajectory
    action_ns: follow_joint_trajectory
    default: true
    joints: [shoulder_pan, shoulder_lift, elbow_flex, wrist_flex, wrist_roll]
  gripper_controller:
    type: GripperCommand
    action_ns: gripper_cmd
    default: true
    joints: [gripper]
trajectory_execution:
  allowed_start_tolerance: 0.05  # rad; hobby servos have backlash
  allowed_execution_duration_scaling: 1.5
  allowed_goal_duration_margin: 2.5  # s; the action allows 2 for arriving
