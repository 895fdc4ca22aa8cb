<?xml version="1.0"?>
<package format="3">
  <name>ulna_labs</name>
  <version>0.2.0</version>
  <description>Four control labs for a class, and the command that grades them.</description>
  <maintainer email="maintainers@ulna.example">Ulna maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ulna</exec_depend>
  <exec_depend>ulna_core</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
