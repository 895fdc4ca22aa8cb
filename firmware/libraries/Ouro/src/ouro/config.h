// What to change before flashing. A dongle and its robot need the same ID and channel.
#pragma once
#include "basics.h"

namespace ouro {

constexpr uint8_t kRobotId = 7;  // the host's is `hardware.link.robot_id` in the robot file
constexpr uint8_t kChannel = 6;  // 1, 6 and 11 do not overlap
constexpr uint32_t kUsbBaud = 921600;

// The silence after which an arm holds and an Ouro robot goes limp. The host's figure is
// `hardware.link.command_timeout`.
constexpr Micros kCommandTimeout = 300 * kMillisecond;

// The fastest that the arm's goals may move: 4.6 rad/s, at 4096 ticks a turn.
constexpr int32_t kArmTicksPerSecond = 3000;

}  // namespace ouro
