// The master of a Feetech STS bus. Nothing here waits: ask, feed it bytes, and see if it is done.
#pragma once
#include "packets.h"

namespace ouro {

namespace sts {
constexpr uint8_t kBroadcast = 0xFE;
constexpr uint8_t kRead = 0x02, kWrite = 0x03, kSyncRead = 0x82, kSyncWrite = 0x83;
constexpr uint8_t kId = 5, kBaud = 6, kLimits = 9, kOperatingMode = 33;
constexpr uint8_t kFirstInRam = 40, kTorque = 40, kAcceleration = 41, kGoal = 42;
constexpr uint8_t kGoalSpeed = 46, kFeedback = 56, kMaxAcceleration = 85;
constexpr uint8_t kFastestRamp = 254;  // 0 is not the fastest, but the factory's slow ramp
constexpr uint8_t kCutOut = 0x04 | 0x08;  // heat and over-current switch the motor off

inline uint16_t word_at(const uint8_t* bytes) {
  return static_cast<uint16_t>(bytes[0] | bytes[1] << 8);
}

// The servos use sign and magnitude, and the sign's bit differs by register.
inline int16_t signed_at(const uint8_t* bytes, int sign_bit) {
  const int magnitude = word_at(bytes) & ((1 << sign_bit) - 1);
  return static_cast<int16_t>(word_at(bytes) >> sign_bit & 1 ? -magnitude : magnitude);
}
}  // namespace sts

// Whether the host may make this access. None can move a servo or put it out of reach.
inline bool harmless(const Request& request, bool powered) {
  if (request.servo_id >= sts::kBroadcast || request.size == 0) return false;
  for (size_t i = 0; request.is_write && i < request.size; ++i) {
    const size_t at = request.address + i;
    if (at == sts::kId || at == sts::kBaud || at == sts::kTorque || at > 0xFF) return false;
    if (at >= sts::kGoal && at < sts::kGoal + 4u) return false;  // the goal, and the PWM duty
    if (at == sts::kOperatingMode && request.data[i] != 0) return false;
    if (at < sts::kFirstInRam && powered) return false;
  }
  return true;
}

constexpr uint8_t kEveryone = 0xFF;

// Up to kServos servos. In a mask, bit i stands for ids[i].
struct Roster {
  uint8_t count;
  uint8_t ids[kServos];

  uint8_t everyone() const { return static_cast<uint8_t>((1 << count) - 1); }
};

class ServoBus {
 public:
  struct Reply {
    uint8_t errors;
    uint8_t data[kMaxRegisters];
  };

  explicit ServoBus(Sink& uart) : uart_(uart) {}

  // A value of `size` bytes, 1 or 2, for each servo in the mask `chosen`. Nobody replies.
  void sync_write(const Roster& servos, uint8_t address, uint8_t size, const uint16_t* values,
                  uint8_t chosen = kEveryone) {
    if (!(chosen & servos.everyone())) return;
    begin(sts::kBroadcast, sts::kSyncWrite, address);
    add(size);
    for (size_t i = 0; i < servos.count; ++i) {
      if (!(chosen >> i & 1)) continue;
      add(servos.ids[i]);
      add(static_cast<uint8_t>(values[i]));
      if (size == 2) add(static_cast<uint8_t>(values[i] >> 8));
    }
    transmit();
  }

  // A servo may wait for the one before it. So those not in `responsive` are asked last, in an
  // order that turns, and a dead one silences no other for long.
  void sync_read(const Roster& servos, uint8_t responsive, uint8_t address, uint8_t size,
                 Micros deadline) {
    begin(sts::kBroadcast, sts::kSyncRead, address);
    add(size);
    for (size_t i = 0; i < servos.count; ++i) {
      if (responsive >> i & 1) add(servos.ids[i]);
    }
    for (size_t n = 0; n < servos.count; ++n) {
      const size_t i = (n + turn_) % servos.count;
      if (!(responsive >> i & 1)) add(servos.ids[i]);
    }
    ++turn_;
    expect(servos, size, deadline);
    transmit();
  }

  void access(const Request& request, Micros deadline) {
    begin(request.servo_id, request.is_write ? sts::kWrite : sts::kRead, request.address);
    if (request.is_write) {
      for (size_t i = 0; i < request.size; ++i) add(request.data[i]);
    } else {
      add(request.size);
    }
    expect(Roster{1, {request.servo_id}}, request.is_write ? 0 : request.size, deadline);
    transmit();
  }

  void receive(uint8_t byte) {
    window_.push(byte);
    while (window_.size() >= kOverhead) {
      const uint8_t* packet = window_.data();
      const size_t size = packet[3] + 4u;
      // Only the expected length is believed, so a corrupt one cannot hold up what follows.
      const bool begins = packet[0] == 0xFF && packet[1] == 0xFF && size == reply_size_ + kOverhead;
      if (begins && window_.size() < size) return;
      const bool whole = begins && check_of(packet, size - 1) == packet[size - 1];
      if (whole && !is_echo(packet, size)) take(packet);
      window_.drop(whole ? size : 1);
    }
  }

  bool done(Micros now) const { return answered_ == awaited_.everyone() || now >= deadline_; }
  uint8_t answered() const { return answered_; }
  const Reply& reply(size_t index) const { return replies_[index]; }

 private:
  static constexpr size_t kOverhead = 6;  // FF FF, ID, length, instruction or errors, check

  static uint8_t check_of(const uint8_t* packet, size_t end) {
    unsigned sum = 0;
    for (size_t i = 2; i < end; ++i) sum += packet[i];
    return static_cast<uint8_t>(~sum);
  }

  void begin(uint8_t id, uint8_t instruction, uint8_t address) {
    const uint8_t head[] = {0xFF, 0xFF, id, 0, instruction, address};
    copy_bytes(sent_, head, sent_size_ = sizeof head);
  }

  void add(uint8_t byte) { sent_[sent_size_++] = byte; }

  void transmit() {
    sent_[3] = static_cast<uint8_t>(sent_size_ - 3);
    add(check_of(sent_, sent_size_));
    uart_.send(sent_, sent_size_);
  }

  void expect(const Roster& servos, uint8_t size, Micros deadline) {
    window_.drop(window_.size());
    awaited_ = servos;
    answered_ = 0;
    reply_size_ = size;
    deadline_ = deadline;
  }

  // A one-wire adapter hears its own request, which can have the shape of the reply.
  bool is_echo(const uint8_t* packet, size_t size) const {
    return size == sent_size_ && __builtin_memcmp(packet, sent_, size) == 0;
  }

  void take(const uint8_t* packet) {
    for (size_t i = 0; i < awaited_.count; ++i) {
      if (awaited_.ids[i] != packet[2]) continue;
      answered_ |= static_cast<uint8_t>(1 << i);
      replies_[i].errors = packet[4];
      copy_bytes(replies_[i].data, packet + 5, reply_size_);
    }
  }

  Sink& uart_;
  uint8_t sent_[kOverhead + 2 + 3 * kServos] = {};
  size_t sent_size_ = 0;
  Window<kOverhead + kMaxRegisters> window_;
  Roster awaited_ = {};
  Reply replies_[kServos] = {};
  uint8_t answered_ = 0, reply_size_ = 0, turn_ = 0;
  Micros deadline_ = 0;
};

}  // namespace ouro
