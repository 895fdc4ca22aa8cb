<?xml version="1.0"?>
<package format="3">
  <name>ulna_bringup</name>
  <version>0.2.0</version>
  <description>Launch files, robots and the ulna command.</description>
  <maintainer email="maintainers@ulna.example">Ulna maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ulna_client</exec_depend>
  <exec_depend>ulna_control</exec_depend>
  <exec_depend>ulna_core</exec_depend>
  <exec_depend>ulna_data</exec_depend>
  <exec_depend>ulna_gateway</exec_depend>
  <exec_depend>ulna_hardware</exec_depend>
  <exec_depend>ulna_ouro</exec_depend>
  <exec_depend>ulna_sim</exec_depend>
  <exec_depend>ulna_teleop</exec_depend>
  <exec_depend>ulna_viz</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>compressed_image_transport</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosbag2</exec_depend>
  <exec_depend>tf2_ros</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
