# docker compose -f docker/compose.yaml up sim
# docker compose -f docker/compose.yaml run --rm tui
name: ulna

x-ulna: &ulna
  build: {context: .., dockerfile: docker/Dockerfile}
  image: ulna
  # DDS needs the host's loopback and its shared memory.
  network_mode: host
  ipc: host
  init: true
  environment:
    ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
    ULNA_HOME: /data
  volumes: [data:/data]
  # `ros2 launch` stops its nodes in order only on SIGINT, and parking an arm takes seconds.
  stop_signal: SIGINT
  stop_grace_period: 30s

services:
  sim:
    <<: *ulna
    command: [ros2, launch, ulna_bringup, sim.launch.py]

  hardware:
    <<: *ulna
    profiles: [hardware]
    devices: ["${USB_PORT:-/dev/ttyACM0}:/dev/robot"]
    command:
      - ros2
      - launch
      - ulna_bringup
      - hardware.launch.py
      - hardware_type:=${HARDWARE_TYPE:-feetech}
      - usb_port:=/dev/robot

  tui:
    <<: *ulna
    profiles: [clients]
    stdin_open: true
    tty: true
    command: [ulna, tui]

  viewer:
    <<: *ulna
    profiles: [clients]
    command: [ulna, view]

volumes:
  data:
