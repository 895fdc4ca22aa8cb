<?xml version="1.0"?>
<!-- A desk-sized six-joint arm with a spherical wrist and a hinged jaw. It exists only in
     simulation. At zero the upper arm stands upright and the forearm points along x. -->
<robot name="arm6">
  <material name="shell"><color rgba="0.86 0.88 0.9 1"/></material>
  <material name="hub"><color rgba="0.13 0.42 0.75 1"/></material>
  <material name="finger"><color rgba="0.15 0.15 0.17 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.03"/>
      <mass value="0.4"/>
      <inertia ixx="0.00039" iyy="0.00039" izz="0.00054"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.006"/>
      <geometry><cylinder radius="0.055" length="0.012"/></geometry>
      <material name="finger"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.036"/>
      <geometry><cylinder radius="0.038" length="0.048"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.006"/>
      <geometry><cylinder radius="0.055" length="0.012"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.036"/>
      <geometry><cylinder radius="0.038" length="0.048"/></geometry>
    </collision>
  </link>

  <link name="turret_link">
    <inertial>
      <origin xyz="0 0 0.035"/>
      <mass value="0.15"/>
      <inertia ixx="9.91e-05" iyy="9.91e-05" izz="7.56e-05"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.02"/>
      <geometry><cylinder radius="0.032" length="0.04"/></geometry>
      <material name="hub"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.06" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.028" length="0.07"/></geometry>
      <material name="hub"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.06" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.028" length="0.07"/></geometry>
    </collision>
  </link>

  <link name="upper_arm_link">
    <inertial>
      <origin xyz="0 0 0.1"/>
      <mass value="0.16"/>
      <inertia ixx="0.000449" iyy="0.000449" izz="3.46e-05"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.09"/>
      <geometry><cylinder radius="0.018" length="0.18"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.09"/>
      <geometry><cylinder radius="0.018" length="0.18"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 0 0.18" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.024" length="0.06"/></geometry>
      <material name="hub"/>
    </visual>
  </link>

  <link name="elbow_link">
    <inertial>
      <origin xyz="0.035 0 0"/>
      <mass value="0.08"/>
      <inertia ixx="1.54e-05" iyy="4.04e-05" izz="4.04e-05"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.035 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.017" length="0.07"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0.035 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.017" length="0.07"/></geometry>
    </collision>
  </link>

  <link name="forearm_link">
    <inertial>
      <origin xyz="0.055 0 0"/>
      <mass value="0.08"/>
      <inertia ixx="1.2e-05" iyy="7.27e-05" izz="7.27e-05"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.005 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.019" length="0.01"/></geometry>
      <material name="hub"/>
    </visual>
    <visual>
      <origin xyz="0.05 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.015" length="0.1"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0.05 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.015" length="0.1"/></geometry>
    </collision>
  </link>

  <link name="wrist_link">
    <inertial>
      <origin xyz="0.012 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="1.15e-05" iyy="1.15e-05" izz="1.33e-05"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.018" length="0.044"/></geometry>
      <material name="hub"/>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.018" length="0.044"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.02 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.014" length="0.03"/></geometry>
      <material name="shell"/>
    </visual>
  </link>

  <link name="gripper_link">
    <inertial>
      <origin xyz="0.022 0 0"/>
      <mass value="0.06"/>
      <inertia ixx="1.42e-05" iyy="2.22e-05" izz="1.7e-05"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.012 0 0"/>
      <geometry><box size="0.024 0.03 0.048"/></geometry>
      <material name="hub"/>
    </visual>
    <collision>
      <origin xyz="0.012 0 0"/>
      <geometry><box size="0.024 0.03 0.048"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.054 0 -0.016"/>
      <geometry><box size="0.06 0.014 0.007"/></geometry>
      <material name="finger"/>
    </visual>
    <collision>
      <origin xyz="0.054 0 -0.016"/>
      <geometry><box size="0.06 0.014 0.007"/></geometry>
    </collision>
  </link>

  <link name="jaw_link">
    <inertial>
      <origin xyz="0.03 0 0"/>
      <mass value="0.012"/>
      <inertia ixx="2.45e-07" iyy="4.15e-06" izz="4.29e-06"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.032 0 0"/>
      <geometry><box size="0.064 0.014 0.007"/></geometry>
      <material name="finger"/>
    </visual>
    <collision>
      <origin xyz="0.032 0 0"/>
      <geometry><box size="0.064 0.014 0.007"/></geometry>
    </collision>
  </link>

  <!-- The TCP: on the face of the fixed finger, z along the fingers, x away from the jaw. -->
  <link name="gripper_frame_link"/>

  <joint name="base_yaw" type="revolute">
    <parent link="base_link"/>
    <child link="turret_link"/>
    <origin xyz="0 0 0.06" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.6" upper="2.6" effort="5" velocity="5"/>
  </joint>

  <joint name="shoulder_pitch" type="revolute">
    <parent link="turret_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="0 0 0.06" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.7" effort="5" velocity="5"/>
  </joint>

  <joint name="elbow_pitch" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="elbow_link"/>
    <origin xyz="0 0 0.18" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.9" upper="1.35" effort="5" velocity="5"/>
  </joint>

  <joint name="forearm_roll" type="revolute">
    <parent link="elbow_link"/>
    <child link="forearm_link"/>
    <origin xyz="0.07 0 0" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.8" upper="2.8" effort="3" velocity="5"/>
  </joint>

  <joint name="wrist_pitch" type="revolute">
    <parent link="forearm_link"/>
    <child link="wrist_link"/>
    <origin xyz="0.1 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2" upper="2" effort="3" velocity="5"/>
  </joint>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/>
    <child link="gripper_link"/>
    <origin xyz="0.035 0 0" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <limit lower="-2.8" upper="2.8" effort="3" velocity="5"/>
  </joint>

  <joint name="gripper" type="revolute">
    <parent link="gripper_link"/>
    <child link="jaw_link"/>
    <origin xyz="0.02 0 0.016" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.38" upper="1.2" effort="1.5" velocity="5"/>
  </joint>

  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/>
    <child link="gripper_frame_link"/>
    <origin xyz="0.077 0 -0.0125" rpy="0 1.5707963268 0"/>
  </joint>
</robot>
