// One servo's goal, kept inside the servo's range and under the slew limit whatever is asked.
#pragma once
#include "config.h"
#include "packets.h"

namespace ouro {

class Joint {
 public:
  void set_range(int32_t low, int32_t high) {
    low_ = low;
    high_ = high;
  }

  // A servo outside its range drives to the nearer end as soon as it is given any goal.
  bool can_start_at(int32_t position) const {
    return low_ < high_ && high_ < 4096 && position >= low_ - kSlack && position <= high_ + kSlack;
  }

  bool outside(int32_t position) const {
    return position < low_ - kUnnoticed || position > high_ + kUnnoticed;
  }

  // A held goal stays if the host asks for it again, since it carries a load or keeps a grasp.
  void start(int32_t position, uint16_t wanted, bool holding) {
    const bool kept = holding && wanted == goal() && approach(position, wanted, kSag) == wanted;
    milliticks_ = 1000 * clamped(kept ? wanted : position, low_, high_);
    note(position);
  }

  // A servo carries a load by lagging its goal. A longer lag than kLead is motion or an obstacle.
  void note(int32_t position) { lead_ = clamped(goal() - position, -kLead, kLead); }

  // Hold a joint that has fallen, under the load that it last carried.
  void catch_at(int32_t position) { milliticks_ = 1000 * clamped(position + lead_, low_, high_); }

  // Time beyond one slow cycle is not made up for, since that would be a jump.
  void follow(uint16_t wanted, Micros elapsed) {
    const int32_t micros = static_cast<int32_t>(elapsed < kLongestStep ? elapsed : kLongestStep);
    const int32_t step = kArmTicksPerSecond * micros / 1000;
    milliticks_ = approach(milliticks_, 1000 * clamped(wanted, low_, high_), step);
  }

  uint16_t goal() const { return static_cast<uint16_t>((milliticks_ + 500) / 1000); }

 private:
  static constexpr int32_t kSlack = 57;  // ticks: 5 degrees
  static constexpr int32_t kUnnoticed = 10;
  static constexpr int32_t kSag = 170;   // 15 degrees; further from its goal, it has fallen
  static constexpr int32_t kLead = 34;   // 3 degrees
  static constexpr Micros kLongestStep = 20 * kMillisecond;

  int32_t low_ = 0, high_ = 0, milliticks_ = 0, lead_ = 0;
};

}  // namespace ouro
