# This workflow has never run: only actionlint has checked it.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  everything:
    name: .ci/run on Debian
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: python:3.11-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: .ci/run

  one-process:
    name: Without rclpy on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [macos-14, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libegl1 libegl-mesa0 libgl1-mesa-dri
      # With CI set, a test that skips for lack of rclpy would fail.
      - run: env -u CI make test EXTRAS=dev

  upstream-ros:
    name: Upstream's tools on ${{ matrix.distro }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, kilted]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --init --shm-size=1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install and build
        run: |
          apt-get update
          apt-get install -y python3-venv "ros-$ROS_DISTRO-control-msgs" "ros-$ROS_DISTRO-controller-manager-msgs"
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          make colcon
      - name: Test
        run: |
          source install/setup.bash
          python3 -c 'import control_msgs, controller_manager_msgs, launch_ros, tf2_ros'  # or all would skip
          .venv-colcon/bin/python -m pytest src/ulna_bringup/test/test_upstream_*.py
