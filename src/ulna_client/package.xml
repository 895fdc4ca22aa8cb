<?xml version="1.0"?>
<package format="3">
  <name>ulna_client</name>
  <version>0.2.0</version>
  <description>The wire protocol, the Robot client, one-shot commands and the terminal UI.</description>
  <maintainer email="maintainers@ulna.example">Ulna maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-websockets</exec_depend>
  <!-- Optional under pip: the extras `images` and `tui`. -->
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
