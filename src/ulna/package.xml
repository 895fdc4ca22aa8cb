<?xml version="1.0"?>
<package format="3">
  <name>ulna</name>
  <version>0.2.0</version>
  <description>What scripts import: simulate, open_hardware and connect.</description>
  <maintainer email="maintainers@ulna.example">Ulna maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ulna_bringup</exec_depend>
  <exec_depend>ulna_client</exec_depend>
  <exec_depend>ulna_core</exec_depend>
  <exec_depend>ulna_viz</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
