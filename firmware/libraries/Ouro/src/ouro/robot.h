// The Ouro robot: it follows pulse widths, reports its sensors, and goes limp when in doubt.
#pragma once
#include "battery.h"
#include "sensors.h"

namespace ouro {

constexpr uint16_t kMinPulse = 500, kCentrePulse = 1500, kMaxPulse = 2500;

class RobotBoard {
 public:
  // kServos widths in microseconds. A width of 0 holds the pin low, which makes a servo limp.
  virtual void set_pulses(const uint16_t* pulse_us) = 0;
  virtual uint16_t battery_pin_mv() = 0;
  virtual bool latch_closed() = 0;
  virtual void sleep_until_reset() = 0;

 protected:
  ~RobotBoard() = default;
};

class Robot {
 public:
  Robot(uint8_t robot_id, Micros timeout, RobotBoard& board, I2c& i2c, Sink& radio)
      : robot_id_(robot_id),
        timeout_(timeout),
        board_(board),
        radio_(radio),
        mid_(i2c, kMidImuAddress),
        head_(i2c, kHeadImuAddress),
        current_(i2c, kCurrentAddress) {}

  // As on a stock robot, the last command to arrive wins, whatever its sequence number.
  void on_radio(const uint8_t* packet, size_t size, Micros now) {
    if (decode(packet, size, robot_id_, command_)) times_out_at_ = now + timeout_;
  }

  // Call at least once a millisecond.
  void poll(Micros now) {
    if (now < next_tick_ || asleep_) return;
    next_tick_ = now + kTick;
    battery_.update(board_.battery_pin_mv(), now);
    drive(now);
    mid_.update(now);
    head_.update(now);
    current_.update(now);
    latch_count_ = clamped(latch_count_ + (board_.latch_closed() ? 1 : -1), 0, 6);
    if (++ticks_ % 2 == 0) report(now);
    if (battery_.spent(now)) power_down();
  }

  // Steady when live, blinking on a low battery, and otherwise a flash each second.
  bool led(Micros now) const {
    if (battery_.low()) return now / (100 * kMillisecond) % 2 != 0;
    return live_ || now % kSecond < 50 * kMillisecond;
  }

 private:
  static constexpr Micros kTick = 5 * kMillisecond;
  static constexpr int32_t kSlewPerTick = 6400 * kTick / kSecond;  // 6400 us/s is 10 rad/s

  // A limp servo could be anywhere, so the first pulses have nowhere to be slewed from.
  void drive(Micros now) {
    const bool was_live = live_;
    live_ = now <= times_out_at_ && !battery_.low() && (command_.flags & kEnabledFlag) != 0;
    for (size_t i = 0; i < kServos; ++i) {
      const int32_t wanted = clamped(command_.pulse_us[i], kMinPulse, kMaxPulse);
      const int32_t next = was_live ? approach(pulses_[i], wanted, kSlewPerTick) : wanted;
      pulses_[i] = static_cast<uint16_t>(live_ ? next : 0);
    }
    board_.set_pulses(pulses_);
  }

  void report(Micros now) {
    Telemetry telemetry = {};
    telemetry.magic = kTelemetryMagic;
    telemetry.robot_id = robot_id_;
    telemetry.sequence = sequence_++;
    telemetry.echo = command_.sequence;
    telemetry.clock_ms = static_cast<uint32_t>(now / kMillisecond);
    telemetry.mid = mid_.reading();
    telemetry.head = head_.reading();
    telemetry.current_ma = current_.milliamps();
    telemetry.battery_mv = battery_.millivolts();
    telemetry.latch = latch_count_ >= 3;
    if (live_) telemetry.status |= kLive;
    if (battery_.low()) telemetry.status |= kLowBattery;
    if (now > times_out_at_) telemetry.status |= kTimedOut;
    if (live_ && current_.answering() && current_.rail_mv() < 4500) telemetry.status |= kRailLow;
    if (!mid_.answering()) telemetry.status |= kMidImuSilent;
    if (!head_.answering()) telemetry.status |= kHeadImuSilent;
    if (!current_.answering()) telemetry.status |= kCurrentSilent;
    radio_.send(bytes_of(telemetry), sizeof telemetry);
  }

  void power_down() {
    mid_.power_down();
    head_.power_down();
    current_.power_down();
    asleep_ = true;
    board_.sleep_until_reset();
  }

  const uint8_t robot_id_;
  const Micros timeout_;
  RobotBoard& board_;
  Sink& radio_;
  Imu mid_, head_;
  CurrentSensor current_;
  Battery battery_;
  Command command_ = {};
  uint16_t pulses_[kServos] = {};
  Micros times_out_at_ = -1, next_tick_ = 0;
  int32_t latch_count_ = 0;  // debounces the contact
  uint8_t ticks_ = 0, sequence_ = 0;
  bool live_ = false, asleep_ = false;
};

}  // namespace ouro
