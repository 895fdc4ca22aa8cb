<?xml version="1.0"?>
<!-- The SO-101 follower arm. Frames, limits and inertias are the figures of TheRobotStudio's
     SO-ARM100 (so101_new_calib.urdf at fda892c, Apache-2.0). Zero is the middle of each range.
     The collision boxes enclose the official meshes, each link's cut up so as to waste the least
     volume. Those of neighbouring links overlap at their joint. -->
<robot name="so101">
  <material name="shell"><color rgba="1 0.78 0.12 1"/></material>
  <material name="servo"><color rgba="0.12 0.12 0.13 1"/></material>
  <material name="board"><color rgba="0.1 0.35 0.25 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0.0137179 -5.19711e-05 0.0334843"/>
      <mass value="0.147"/>
      <inertia ixx="0.000114686" iyy="0.000136117" izz="0.000130364"
               ixy="-4.59787e-07" ixz="4.97151e-06" iyz="9.75275e-08"/>
    </inertial>
    <visual>
      <origin xyz="0.0211 0 0.0046"/>
      <geometry><box size="0.087 0.1109 0.014"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.004 0 0.024"/>
      <geometry><box size="0.052 0.048 0.026"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.005 0.0014 0.046"/>
      <geometry><box size="0.056 0.0476 0.02"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.0263 0 0.0441"/>
      <geometry><box size="0.0454 0.0248 0.0396"/></geometry>
      <material name="servo"/>
    </visual>
    <visual>
      <origin xyz="-0.0272 -0.0002 0.0474"/>
      <geometry><box size="0.0076 0.051 0.042"/></geometry>
      <material name="board"/>
    </visual>
    <collision>
      <origin xyz="0.0015 0.0014 0.0426"/>
      <geometry><box size="0.049 0.0476 0.0539"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0196 0 0.0066"/>
      <geometry><box size="0.048 0.1109 0.018"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0395 -0.0001 0.0446"/>
      <geometry><box size="0.027 0.0381 0.0385"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0134 0.0001 0.0066"/>
      <geometry><box size="0.018 0.0882 0.0179"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.027 -0.0002 0.0474"/>
      <geometry><box size="0.008 0.051 0.042"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0541 -0.0278 0.0063"/>
      <geometry><box size="0.021 0.0327 0.0175"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0542 0.0278 0.0063"/>
      <geometry><box size="0.021 0.0325 0.0175"/></geometry>
    </collision>
  </link>

  <link name="shoulder_link">
    <inertial>
      <origin xyz="-0.0307604 -1.66727e-05 -0.0252713"/>
      <mass value="0.100006"/>
      <inertia ixx="8.3759e-05" iyy="8.10403e-05" izz="2.39783e-05"
               ixy="7.55525e-08" ixz="-1.16342e-06" iyz="1.54663e-07"/>
    </inertial>
    <visual>
      <origin xyz="-0.0304 0 -0.0417"/>
      <geometry><box size="0.0248 0.0396 0.0454"/></geometry>
      <material name="servo"/>
    </visual>
    <visual>
      <origin xyz="-0.0316 0.0012 -0.024"/>
      <geometry><box size="0.0381 0.0551 0.028"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.022 0 -0.006"/>
      <geometry><box size="0.044 0.04 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.006"/>
      <geometry><cylinder radius="0.014" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.022 0 0.042"/>
      <geometry><box size="0.044 0.028 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.042"/>
      <geometry><cylinder radius="0.014" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.037 0 0.018"/>
      <geometry><box size="0.02 0.046 0.056"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="-0.0312 0.0012 -0.0239"/>
      <geometry><box size="0.0388 0.0551 0.029"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0371 0 0.0184"/>
      <geometry><box size="0.021 0.0394 0.0556"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0304 0 -0.0514"/>
      <geometry><box size="0.0248 0.0396 0.026"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0191 0 0.0184"/>
      <geometry><box size="0.015 0.0282 0.0556"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0003 0 0.0406"/>
      <geometry><box size="0.0238 0.024 0.0113"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0003 0 -0.0044"/>
      <geometry><box size="0.0238 0.024 0.0112"/></geometry>
    </collision>
  </link>

  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.0898471 -0.00838224 0.0184089"/>
      <mass value="0.103"/>
      <inertia ixx="4.08002e-05" iyy="0.000147318" izz="0.000142487"
               ixy="-1.97819e-05" ixz="-4.03016e-08" iyz="8.97326e-09"/>
    </inertial>
    <visual>
      <origin xyz="-0.056 0 -0.0095"/>
      <geometry><box size="0.112 0.024 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.0095"/>
      <geometry><cylinder radius="0.012" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.056 0 0.0498"/>
      <geometry><box size="0.112 0.024 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.0498"/>
      <geometry><cylinder radius="0.012" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.066 0 0.0202"/>
      <geometry><box size="0.064 0.022 0.052"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.113 -0.0002 0.0202"/>
      <geometry><box size="0.034 0.0245 0.0673"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.1126 -0.0155 0.0183"/>
      <geometry><box size="0.0248 0.0454 0.0396"/></geometry>
      <material name="servo"/>
    </visual>
    <collision>
      <origin xyz="-0.0316 0 0.0202"/>
      <geometry><box size="0.0872 0.024 0.0673"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1147 -0.0006 0.0182"/>
      <geometry><box size="0.031 0.0252 0.05"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0872 -0.0002 0.0183"/>
      <geometry><box size="0.024 0.0245 0.0568"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1126 -0.0257 0.0183"/>
      <geometry><box size="0.0248 0.025 0.0396"/></geometry>
    </collision>
  </link>

  <link name="lower_arm_link">
    <inertial>
      <origin xyz="-0.0980701 0.00324376 0.0182831"/>
      <mass value="0.104"/>
      <inertia ixx="2.87438e-05" iyy="0.000159844" izz="0.00014529"
               ixy="7.41152e-06" ixz="1.26409e-06" iyz="-4.90188e-08"/>
    </inertial>
    <visual>
      <origin xyz="-0.048 0 -0.008"/>
      <geometry><box size="0.096 0.024 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.008"/>
      <geometry><cylinder radius="0.012" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.048 0 0.0484"/>
      <geometry><box size="0.096 0.024 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.0484"/>
      <geometry><cylinder radius="0.012" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.064 0 0.0202"/>
      <geometry><box size="0.056 0.022 0.049"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.1047 0.0034 0.02"/>
      <geometry><box size="0.028 0.0369 0.0564"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.1224 0.0052 0.0183"/>
      <geometry><box size="0.0454 0.0248 0.0396"/></geometry>
      <material name="servo"/>
    </visual>
    <collision>
      <origin xyz="-0.0195 0 0.018"/>
      <geometry><box size="0.0631 0.024 0.06"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1046 0.0034 0.02"/>
      <geometry><box size="0.029 0.0369 0.0564"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0706 0 0.0182"/>
      <geometry><box size="0.039 0.024 0.052"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1321 0.0052 0.0183"/>
      <geometry><box size="0.026 0.0248 0.0396"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0251 0 0.0502"/>
      <geometry><box size="0.0341 0.0179 0.0044"/></geometry>
    </collision>
  </link>

  <link name="wrist_link">
    <inertial>
      <origin xyz="-0.000103312 -0.0386143 0.0281156"/>
      <mass value="0.079"/>
      <inertia ixx="3.68263e-05" iyy="2.5391e-05" izz="2.1e-05"
               ixy="1.7893e-08" ixz="-5.28128e-08" iyz="3.6412e-06"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.011 -0.005"/>
      <geometry><box size="0.024 0.022 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.005"/>
      <geometry><cylinder radius="0.012" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 -0.011 0.0493"/>
      <geometry><box size="0.024 0.022 0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.0493"/>
      <geometry><cylinder radius="0.012" length="0.008"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.0022 -0.031 0.0222"/>
      <geometry><box size="0.0357 0.022 0.0623"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0 -0.0428 0.0306"/>
      <geometry><box size="0.0248 0.0396 0.0454"/></geometry>
      <material name="servo"/>
    </visual>
    <collision>
      <origin xyz="-0.0002 -0.0378 0.0222"/>
      <geometry><box size="0.0316 0.028 0.0623"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.0059 0.0221"/>
      <geometry><box size="0.024 0.0358 0.0623"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.0588 0.0298"/>
      <geometry><box size="0.0313 0.014 0.0469"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.018 -0.0435 0.015"/>
      <geometry><box size="0.004 0.0107 0.0124"/></geometry>
    </collision>
  </link>

  <link name="gripper_link">
    <inertial>
      <origin xyz="0.000213627 0.000245138 -0.025187"/>
      <mass value="0.087"/>
      <inertia ixx="2.75087e-05" iyy="4.33657e-05" izz="3.45059e-05"
               ixy="-3.35241e-07" ixz="-5.7352e-06" iyz="-5.17847e-08"/>
    </inertial>
    <visual>
      <origin xyz="-0.0024 -0.002 -0.005"/>
      <geometry><box size="0.06 0.046 0.012"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.022 -0.002 -0.024"/>
      <geometry><box size="0.024 0.048 0.028"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="0.0077 0.0005 -0.0234"/>
      <geometry><box size="0.0454 0.0396 0.0248"/></geometry>
      <material name="servo"/>
    </visual>
    <visual>
      <origin xyz="-0.0225 -0.0002 -0.051"/>
      <geometry><box size="0.0184 0.02 0.026"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.017 -0.0002 -0.074"/>
      <geometry><box size="0.0108 0.015 0.02"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.014 -0.0002 -0.089"/>
      <geometry><box size="0.0082 0.013 0.01"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.0109 -0.0002 -0.0992"/>
      <geometry><box size="0.006 0.009 0.0104"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0.0031 0 -0.0215"/>
      <geometry><box size="0.0546 0.048 0.033"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0297 0 -0.0215"/>
      <geometry><box size="0.011 0.0328 0.033"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0234 -0.0002 -0.056"/>
      <geometry><box size="0.0201 0.022 0.0159"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0242 -0.0002 -0.043"/>
      <geometry><box size="0.0219 0.0306 0.01"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0037 -0.0053 -0.002"/>
      <geometry><box size="0.0314 0.0346 0.006"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0057 -0.026 -0.008"/>
      <geometry><box size="0.0132 0.004 0.006"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0196 -0.0002 -0.074"/>
      <geometry><box size="0.016 0.0174 0.02"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0151 -0.0002 -0.089"/>
      <geometry><box size="0.0104 0.0144 0.01"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0119 -0.0002 -0.0992"/>
      <geometry><box size="0.008 0.011 0.0104"/></geometry>
    </collision>
  </link>

  <!-- The TCP: on the face of the fixed finger, z along the fingers, x away from the jaw. -->
  <link name="gripper_frame_link"/>

  <link name="moving_jaw_so101_v1_link">
    <inertial>
      <origin xyz="-0.00157495 -0.0300244 0.0192755"/>
      <mass value="0.012"/>
      <inertia ixx="6.61427e-06" iyy="1.89032e-06" izz="5.28738e-06"
               ixy="-3.19807e-07" ixz="-5.90717e-09" iyz="-1.09945e-07"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.006 0.0189"/>
      <geometry><box size="0.02 0.032 0.048"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.0013 -0.042 0.0189"/>
      <geometry><box size="0.014 0.04 0.016"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.0053 -0.067 0.0189"/>
      <geometry><box size="0.01 0.01 0.013"/></geometry>
      <material name="shell"/>
    </visual>
    <visual>
      <origin xyz="-0.0093 -0.077 0.0189"/>
      <geometry><box size="0.006 0.01 0.009"/></geometry>
      <material name="shell"/>
    </visual>
    <collision>
      <origin xyz="0 -0.0025 0.0189"/>
      <geometry><box size="0.02 0.025 0.048"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0008 -0.02 0.0189"/>
      <geometry><box size="0.0185 0.01 0.0438"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0004 -0.0345 0.0189"/>
      <geometry><box size="0.0157 0.019 0.0218"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0025 -0.053 0.0189"/>
      <geometry><box size="0.0157 0.018 0.0168"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0039 -0.067 0.0189"/>
      <geometry><box size="0.0128 0.01 0.0142"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0078 -0.077 0.0189"/>
      <geometry><box size="0.009 0.01 0.011"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/>
    <child link="shoulder_link"/>
    <origin xyz="0.0388353 0 0.0624" rpy="3.14159 0 -3.14159"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.91986" upper="1.91986" effort="3.35" velocity="5.5"/>
  </joint>

  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="-0.0303992 -0.0182778 -0.0542" rpy="-1.5708 -1.5708 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.74533" upper="1.74533" effort="3.35" velocity="5.5"/>
  </joint>

  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="lower_arm_link"/>
    <origin xyz="-0.11257 -0.028 0" rpy="0 0 1.5708"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.69" upper="1.69" effort="3.35" velocity="5.5"/>
  </joint>

  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm_link"/>
    <child link="wrist_link"/>
    <origin xyz="-0.1349 0.0052 0" rpy="0 0 -1.5708"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.65806" upper="1.65806" effort="3.35" velocity="5.5"/>
  </joint>

  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/>
    <child link="gripper_link"/>
    <origin xyz="0 -0.0611 0.0181" rpy="1.5708 0.0486795 3.14159"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.74385" upper="2.84121" effort="3.35" velocity="5.5"/>
  </joint>

  <joint name="gripper" type="revolute">
    <parent link="gripper_link"/>
    <child link="moving_jaw_so101_v1_link"/>
    <origin xyz="0.0202 0.0188 -0.0234" rpy="1.5708 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-0.174533" upper="1.74533" effort="3.35" velocity="5.5"/>
  </joint>

  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/>
    <child link="gripper_frame_link"/>
    <origin xyz="-0.0079 -0.000218121 -0.0981274" rpy="0 3.14159 0"/>
  </joint>
</robot>
