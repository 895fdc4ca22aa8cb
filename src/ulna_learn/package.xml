<?xml version="1.0"?>
<package format="3">
  <name>ulna_learn</name>
  <version>0.2.0</version>
  <description>The Gymnasium environment, collecting and evaluating, and LeRobot checkpoints.</description>
  <maintainer email="maintainers@ulna.example">Ulna maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ulna</exec_depend>
  <exec_depend>ulna_bringup</exec_depend>
  <exec_depend>ulna_client</exec_depend>
  <exec_depend>ulna_control</exec_depend>
  <exec_depend>ulna_core</exec_depend>
  <exec_depend>ulna_data</exec_depend>
  <exec_depend>ulna_hardware</exec_depend>
  <exec_depend>ulna_sim</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
