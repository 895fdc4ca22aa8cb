rosbag2_bagfile_information:
  version: 9
  storage_identifier: mcap
  duration:
    nanoseconds: 2592910928
  starting_time:
    nanoseconds_since_epoch: 1798369679731870808
  message_count: 1137
  topics_with_message_count:
  - topic_metadata:
      name: /episode/status
      type: diagnostic_msgs/msg/DiagnosticStatus
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: transient_local
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_b0e3e692ea2d54a8af2f4ef1930e81556a2db55216b771f8a7d2724ed47bf0e4
    message_count: 3
  - topic_metadata:
      name: /active_target
      type: geometry_msgs/msg/PoseStamped
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: volatile
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
    message_count: 266
  - topic_metadata:
      name: /joint_commands
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: volatile
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 263
  - topic_metadata:
      name: /joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: volatile
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 261
  - topic_metadata:
      name: /robot_description
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: transient_local
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /sim/scene_state
      type: visualization_msgs/msg/MarkerArray
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: transient_local
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
    message_count: 66
  - topic_metadata:
      name: /tcp_pose
      type: geometry_msgs/msg/PoseStamped
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: volatile
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
    message_count: 255
  - topic_metadata:
      name: /status
      type: diagnostic_msgs/msg/DiagnosticStatus
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: transient_local
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_b0e3e692ea2d54a8af2f4ef1930e81556a2db55216b771f8a7d2724ed47bf0e4
    message_count: 3
  - topic_metadata:
      name: /wrist_camera/camera_info
      type: sensor_msgs/msg/CameraInfo
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: volatile
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_b3dfd68ff46c9d56c80fd3bd4ed22c7a4ddce8c8348f2f59c299e73118e7e275
    message_count: 9
  - topic_metadata:
      name: /wrist_camera/image_raw/compressed
      type: sensor_msgs/msg/CompressedImage
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: volatile
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_15640771531571185e2efc8a100baf923961a4d15d5569652e6cb6691e8e371a
    message_count: 9
  - topic_metadata:
      name: /command_results
      type: diagnostic_msgs/msg/DiagnosticStatus
      serialization_format: cdr
      offered_qos_profiles:
      - history: unknown
        depth: 0
        reliability: reliable
        durability: volatile
        liveliness: automatic
        deadline:
          sec: 9223372036
          nsec: 854775807
        lifespan:
          sec: 9223372036
          nsec: 854775807
        liveliness_lease_duration:
          sec: 9223372036
          nsec: 854775807
        avoid_ros_namespace_conventions: false
      type_description_hash: RIHS01_b0e3e692ea2d54a8af2f4ef1930e81556a2db55216b771f8a7d2724ed47bf0e4
    message_count: 1
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - recording_0.mcap
  files:
  - path: recording_0.mcap
    duration:
      nanoseconds: 2592910928
    starting_time:
      nanoseconds_since_epoch: 1798369679731870808
    message_count: 1137
  custom_data: null
  ros_distro: ''
