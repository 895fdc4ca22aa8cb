// The Ouro robot's two-cell pack, watched through a divider of 100 k over 33 k.
#pragma once
#include "basics.h"

namespace ouro {

class Battery {
 public:
  void update(uint16_t pin_mv, Micros now) {
    const int32_t reading = pin_mv * 133 / 33;
    sixteenths_ = sixteenths_ < 0 ? 16 * reading : sixteenths_ + reading - sixteenths_ / 16;
    // Next to nothing means that there is no pack, and the board runs from USB.
    const bool sagging = millivolts() > 3000 && millivolts() < 6600;
    if (!low_ && !sagging) last_good_ = now;
    low_ = low_ || now - last_good_ > 2 * kSecond;
  }

  uint16_t millivolts() const {
    return static_cast<uint16_t>(clamped(sixteenths_ / 16, 0, 0xFFFF));
  }

  // This lasts until a reset, because a pack recovers as soon as its load is gone.
  bool low() const { return low_; }
  // Low for 30 s: the board must stop draining it.
  bool spent(Micros now) const { return low_ && now - last_good_ > 32 * kSecond; }

 private:
  int32_t sixteenths_ = -1;  // of a millivolt; each reading moves it a sixteenth of the way
  Micros last_good_ = 0;
  bool low_ = false;
};

}  // namespace ouro
