<?xml version="1.0"?>
<robot name="ouro">
  <!-- Made by `python -m ulna_ouro.urdf`: edit dimensions.py, not this. -->
  <material name="shell">
    <color rgba="0.13 0.55 0.47 1" />
  </material>
  <material name="head">
    <color rgba="0.95 0.62 0.16 1" />
  </material>
  <material name="tread">
    <color rgba="0.16 0.17 0.19 1" />
  </material>
  <material name="board">
    <color rgba="0.2 0.32 0.62 1" />
  </material>
  <material name="battery">
    <color rgba="0.75 0.76 0.78 1" />
  </material>
  <material name="eye">
    <color rgba="0.98 0.98 0.98 1" />
  </material>
  <link name="segment_0">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
  </link>
  <link name="segment_1">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
  </link>
  <link name="segment_2">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
  </link>
  <link name="segment_3">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
    <visual>
      <origin xyz="0.0224 -0.0155 0.0235" rpy="0 0 0" />
      <geometry>
        <box size="0.0126 0.046 0.025" />
      </geometry>
      <material name="battery" />
    </visual>
  </link>
  <link name="segment_4">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
    <visual>
      <origin xyz="0.025 0.008 0.0175" rpy="0 0 0" />
      <geometry>
        <box size="0.0282 0.0514 0.009" />
      </geometry>
      <material name="board" />
    </visual>
  </link>
  <link name="segment_5">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
    <visual>
      <origin xyz="0.0292 0 0.015" rpy="0 0 0" />
      <geometry>
        <box size="0.0204 0.066 0.012" />
      </geometry>
      <material name="board" />
    </visual>
  </link>
  <link name="segment_6">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
  </link>
  <link name="segment_7">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="shell" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.009" length="0.08" />
      </geometry>
      <material name="tread" />
    </visual>
  </link>
  <link name="segment_8">
    <visual>
      <origin xyz="0.024 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.037 0.076 0.016" />
      </geometry>
      <material name="head" />
    </visual>
    <visual>
      <origin xyz="0.048 0 0" rpy="1.5708 0 0" />
      <geometry>
        <cylinder radius="0.0055" length="0.066" />
      </geometry>
      <material name="battery" />
    </visual>
    <visual>
      <origin xyz="0.03 0 0.011" rpy="0 0 0" />
      <geometry>
        <box size="0.016 0.02 0.006" />
      </geometry>
      <material name="board" />
    </visual>
    <visual>
      <origin xyz="0.034 0.018 0.015" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.006" />
      </geometry>
      <material name="eye" />
    </visual>
    <visual>
      <origin xyz="0.034 -0.018 0.015" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.006" />
      </geometry>
      <material name="eye" />
    </visual>
  </link>
  <joint name="joint_1" type="revolute">
    <parent link="segment_0" />
    <child link="segment_1" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <joint name="joint_2" type="revolute">
    <parent link="segment_1" />
    <child link="segment_2" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <joint name="joint_3" type="revolute">
    <parent link="segment_2" />
    <child link="segment_3" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <joint name="joint_4" type="revolute">
    <parent link="segment_3" />
    <child link="segment_4" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <joint name="joint_5" type="revolute">
    <parent link="segment_4" />
    <child link="segment_5" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <joint name="joint_6" type="revolute">
    <parent link="segment_5" />
    <child link="segment_6" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <joint name="joint_7" type="revolute">
    <parent link="segment_6" />
    <child link="segment_7" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <joint name="joint_8" type="revolute">
    <parent link="segment_7" />
    <child link="segment_8" />
    <origin xyz="0.048 0 0" />
    <axis xyz="0 -1 0" />
    <limit lower="-1.2" upper="1.5" effort="0.15" velocity="10" />
  </joint>
  <link name="imu_mid" />
  <joint name="imu_mid_mount" type="fixed">
    <parent link="segment_4" />
    <child link="imu_mid" />
    <origin xyz="0.024 0 0.016" />
  </joint>
  <link name="imu_head" />
  <joint name="imu_head_mount" type="fixed">
    <parent link="segment_8" />
    <child link="imu_head" />
    <origin xyz="0.024 0 0.014" />
  </joint>
</robot>
