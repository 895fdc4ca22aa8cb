<?xml version="1.0"?>
<package format="3">
  <name>ulna_sim</name>
  <version>0.2.0</version>
  <description>MuJoCo plants and scenes, and the stand-alone sim node.</description>
  <maintainer email="maintainers@ulna.example">Ulna maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ulna_client</exec_depend>
  <exec_depend>ulna_core</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
