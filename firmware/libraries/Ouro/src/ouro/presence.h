// Which servos can be believed to have kept their power. In a mask, bit i is the roster's servo i.
//
// A servo that lost its supply comes back limp and fallen. A goal would power it unnoticed and
// snap it back, so one that has been away is in doubt until its torque has been read.
#pragma once
#include "packets.h"

namespace ouro {

class Presence {
 public:
  // Takes one cycle's replies. Returns the servos that have been away or in doubt for too long.
  uint8_t note(uint8_t answered, size_t count, bool driving, Micros now) {
    uint8_t lost = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint8_t bit = static_cast<uint8_t>(1 << i);
      if (driving && (missed_ & ~answered & bit)) doubted_ |= bit;
      if (now - trusted_at_[i] > kTimeout) lost |= bit;
    }
    missed_ = static_cast<uint8_t>(~answered);
    forget(lost);
    trust(static_cast<uint8_t>(answered & ~doubted_), now);
    return lost;
  }

  // Those that missed two replies in a row while driven.
  uint8_t doubted() const { return doubted_; }

  void forget(uint8_t servos) { doubted_ &= static_cast<uint8_t>(~servos); }

  void trust(uint8_t servos, Micros now) {
    forget(servos);
    for (size_t i = 0; i < kServos; ++i) {
      if (servos >> i & 1) trusted_at_[i] = now;
    }
  }

 private:
  static constexpr Micros kTimeout = 300 * kMillisecond;

  Micros trusted_at_[kServos] = {};
  uint8_t missed_ = 0, doubted_ = 0;
};

}  // namespace ouro
