ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base

# g++ builds the firmware cores for emulation; EGL renders the simulated cameras.
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
        g++ libegl1 libgl1-mesa-dri python3-venv ros-${ROS_DISTRO}-control-msgs \
 && rm -rf /var/lib/apt/lists/*

WORKDIR /ulna
COPY . .

SHELL ["/bin/bash", "-c"]
RUN source /opt/ros/${ROS_DISTRO}/setup.bash && make colcon

ENTRYPOINT ["/ulna/docker/entrypoint.sh"]
CMD ["ros2", "launch", "ulna_bringup", "sim.launch.py"]
