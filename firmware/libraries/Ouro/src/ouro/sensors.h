// The Ouro robot's I2C chips: two MPU-6050 and an INA219.
#pragma once
#include "packets.h"

namespace ouro {

constexpr uint8_t kMidImuAddress = 0x68, kHeadImuAddress = 0x69, kCurrentAddress = 0x40;

class I2c {
 public:
  virtual bool write(uint8_t address, const uint8_t* data, size_t size) = 0;
  virtual bool read(uint8_t address, uint8_t first_register, uint8_t* data, size_t size) = 0;
  // If a chip holds a line low, clock it free and restart the bus.
  virtual void recover() = 0;

 protected:
  ~I2c() = default;
};

inline int16_t big_endian(const uint8_t* bytes) {
  return static_cast<int16_t>(bytes[0] << 8 | bytes[1]);
}

// A chip that may come and go. While it is silent, its last good reading stands.
class Chip {
 public:
  Chip(I2c& bus, uint8_t address) : bus_(bus), address_(address) {}

  bool answering() const { return failures_ < kFailuresAllowed; }

  void update(Micros now) {
    if (!answering()) {
      // Each failure can cost a bus timeout, so a missing chip is not asked on every tick.
      if (now < retry_at_) return;
      retry_at_ = now + 500 * kMillisecond;
      bus_.recover();
      if (!set_up() || !sample()) return;
      failures_ = 0;
    } else {
      failures_ = sample() ? 0 : failures_ + 1;
    }
  }

 protected:
  ~Chip() = default;
  virtual bool set_up() = 0;
  virtual bool sample() = 0;

  I2c& bus_;
  const uint8_t address_;

 private:
  static constexpr int kFailuresAllowed = 3;
  int failures_ = kFailuresAllowed;
  Micros retry_at_ = 0;
};

class Imu final : public Chip {
 public:
  using Chip::Chip;
  const ImuSample& reading() const { return reading_; }
  void power_down() { set(0x6B, 0x40); }

 private:
  bool set(uint8_t target, uint8_t value) {
    const uint8_t bytes[] = {target, value};
    return bus_.write(address_, bytes, sizeof bytes);
  }

  // Awake on the gyro's clock, a 44 Hz filter, 1000 degrees a second, 4 g. WHO_AM_I is not
  // checked, because clones that work well answer it differently.
  bool set_up() override {
    return set(0x6B, 0x01) && set(0x1A, 0x03) && set(0x1B, 0x10) && set(0x1C, 0x08);
  }

  bool sample() override {
    uint8_t bytes[14];  // acceleration, temperature, rate
    if (!bus_.read(address_, 0x3B, bytes, sizeof bytes)) return false;
    for (size_t axis = 0; axis < 3; ++axis) {
      reading_.axes[axis] = big_endian(bytes + 2 * axis);
      reading_.axes[3 + axis] = big_endian(bytes + 8 + 2 * axis);
    }
    return true;
  }

  ImuSample reading_ = {};
};

class CurrentSensor final : public Chip {
 public:
  using Chip::Chip;
  int16_t milliamps() const { return milliamps_; }
  int32_t rail_mv() const { return rail_mv_; }
  void power_down() { configure(kConfiguration & ~7); }

 private:
  static constexpr uint16_t kConfiguration = 0x19FF;  // 16 V, 320 mV, the mean of 128 samples
  static constexpr int32_t kCountsPerMilliamp = 5;    // 10 uV a count, across 0.05 ohm

  bool configure(uint16_t value) {
    const uint8_t bytes[] = {0, static_cast<uint8_t>(value >> 8), static_cast<uint8_t>(value)};
    return bus_.write(address_, bytes, sizeof bytes);
  }

  bool set_up() override { return configure(kConfiguration); }

  bool sample() override {
    uint8_t shunt[2], rail[2];
    if (!bus_.read(address_, 1, shunt, 2) || !bus_.read(address_, 2, rail, 2)) return false;
    const int32_t counts = big_endian(shunt);
    const int32_t half = (counts < 0 ? -kCountsPerMilliamp : kCountsPerMilliamp) / 2;
    milliamps_ = static_cast<int16_t>((counts + half) / kCountsPerMilliamp);
    rail_mv_ = (static_cast<uint16_t>(big_endian(rail)) >> 3) * 4;
    return true;
  }

  int16_t milliamps_ = 0;
  int32_t rail_mv_ = 0;
};

}  // namespace ouro
