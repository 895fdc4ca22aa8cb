// An arm of bus servos. When in doubt it holds, because limp would drop it.
//
// Each command starts a cycle on the bus: write goals, read the servos, report. Holding is just
// to stop writing goals, since a servo keeps its torque and its last goal. Whatever ends Driving
// changes the permit, so a host that carries on as if nothing had happened moves nothing.
#pragma once
#include "joint.h"
#include "presence.h"
#include "servo_bus.h"
#include "session.h"

namespace ouro {

class Arm {
 public:
  // `boot` must be random: it tells the host of a restart, and voids every earlier permit.
  Arm(uint8_t robot_id, Micros timeout, uint32_t boot, Sink& uart, Sink& radio)
      : bus_(uart), radio_(radio), session_(timeout) {
    state_.magic = kArmStateMagic;
    state_.robot_id = robot_id;
    state_.version = kArmVersion;
    state_.boot = state_.permit = boot;
  }

  void on_radio(const uint8_t* packet, size_t size, Micros now) {
    ArmCommand command;
    watch_host(now);
    if (decode(packet, size, state_.robot_id, command) && session_.admit(command, now)) {
      next_cycle_ = cycle_began_ + kShortestCycle;
    }
  }

  void on_bus(uint8_t byte) { bus_.receive(byte); }

  // Call after any input, and at least once a millisecond.
  void poll(Micros now) {
    watch_host(now);
    if (step_ == Step::Resting ? now < next_cycle_ : !bus_.done(now)) return;
    switch (step_) {
      case Step::Resting: return begin_cycle(now);
      case Step::Ranges: return take_ranges(now);
      case Step::Feedback: return take_feedback(now);
      case Step::Torque: return take_torque(now);
      case Step::Request: return take_answer();
    }
  }

  // Steady when driving, blinking when holding, and otherwise a flash each second.
  bool led(Micros now) const {
    if (state_.mode == Mode::Holding) return now / (250 * kMillisecond) % 2 != 0;
    return driving() || now % kSecond < 50 * kMillisecond;
  }

 private:
  enum class Step { Resting, Ranges, Feedback, Torque, Request };

  static constexpr Micros kShortestCycle = 4 * kMillisecond;
  static constexpr Micros kLongestCycle = 14 * kMillisecond;  // a lost command skips no report
  static constexpr Micros kBeaconCycle = 100 * kMillisecond;  // without a host
  static constexpr Micros kSyncTimeout = 6 * kMillisecond;
  static constexpr Micros kRequestTimeout = 10 * kMillisecond;  // an EEPROM write is slow
  static constexpr Micros kEntryTime = 420 * kMillisecond;      // for a joint outside its range
  static constexpr uint16_t kEntrySpeed = 150;                  // ticks a second
  static constexpr int16_t kFallingSpeed = 325;                 // ticks a second, or 0.5 rad/s
  static constexpr uint16_t kCyclesPerRampCheck = 16;

  bool driving() const { return state_.mode == Mode::Driving; }

  bool permitted(Want want) const {
    return command_.want == want && command_.permit == state_.permit;
  }

  void change(Mode mode, Cause cause, uint8_t culprits = 0) {
    state_.mode = mode;
    state_.cause = cause;
    state_.culprits = culprits;
    ++state_.permit;
    if (cause != Cause::ServoRestarted) presence_.forget(kEveryone);
  }

  void watch_host(Micros now) {
    if (driving() && !session_.open(now)) change(Mode::Holding, Cause::HostSilent);
  }

  void begin_cycle(Micros now) {
    const Micros elapsed = now - cycle_began_;
    cycle_began_ = now;
    next_cycle_ = now + (session_.open(now) ? kLongestCycle : kBeaconCycle);
    ranged_ = 0;
    if (!session_.open(now)) {
      state_.answered = 0;
      session_.report(state_, now);
      return end_cycle();
    }
    take_command();
    if (driving()) {
      const uint8_t present = static_cast<uint8_t>(~presence_.doubted());
      for (size_t i = 0; i < servos_.count; ++i) {
        if (present >> i & 1) joints_[i].follow(command_.goals[i], elapsed);
      }
      write_goals(present);
      if (entering_ && now > entry_ends_) finish_entry(now);
    } else if (state_.mode == Mode::Limp && command_.want == Want::Release) {
      write_all(sts::kTorque, 1, 0);  // again and again, because a sync write is not acknowledged
    } else if (permitted(Want::Drive)) {
      step_ = Step::Ranges;
      return bus_.sync_read(servos_, state_.answered, sts::kLimits, 4, now + kSyncTimeout);
    }
    ask_feedback(now);
  }

  void take_command() {
    if (session_.newest().session != command_.session) state_.answer = {};
    command_ = session_.newest();
    Roster named = {command_.servo_count, {}};
    copy_bytes(named.ids, command_.servo_ids, named.count);
    const bool same_servos = __builtin_memcmp(&named, &servos_, sizeof named) == 0;
    servos_ = named;
    if (!same_servos) presence_.forget(kEveryone);
    if (permitted(Want::Release) && state_.mode != Mode::Limp) change(Mode::Limp, Cause::Asked);
    if (driving() && !(permitted(Want::Drive) && same_servos)) change(Mode::Holding, Cause::Asked);
  }

  void take_ranges(Micros now) {
    ranged_ = bus_.answered();
    for (size_t i = 0; i < servos_.count; ++i) {
      const uint8_t* data = bus_.reply(i).data;
      joints_[i].set_range(sts::word_at(data), sts::word_at(data + 2));
    }
    ask_feedback(now);
  }

  void ask_feedback(Micros now) {
    session_.report(state_, now);
    step_ = Step::Feedback;
    bus_.sync_read(servos_, state_.answered, sts::kFeedback, 8, now + kSyncTimeout);
  }

  void take_feedback(Micros now) {
    state_.answered = bus_.answered();
    uint8_t cut = 0;  // in two replies running, since one may be a spike
    uint8_t fast = 0;
    for (size_t i = 0; i < servos_.count; ++i) {
      if (state_.answered >> i & 1) {
        const uint8_t* data = bus_.reply(i).data;
        const bool alarmed = bus_.reply(i).errors & sts::kCutOut;
        if (alarmed && (state_.servos[i].errors & sts::kCutOut)) cut |= static_cast<uint8_t>(1 << i);
        state_.servos[i] = {sts::signed_at(data, 15), sts::signed_at(data + 2, 15),
                            sts::signed_at(data + 4, 10), data[6], data[7], bus_.reply(i).errors};
        const int16_t speed = state_.servos[i].speed;
        if (speed > kFallingSpeed || speed < -kFallingSpeed) fast |= static_cast<uint8_t>(1 << i);
        const bool carrying = !alarmed && !((presence_.doubted() | fallen_) >> i & 1);
        if (carrying) joints_[i].note(state_.servos[i].position);
      }
    }
    const uint8_t silent = presence_.note(state_.answered, servos_.count, driving(), now);
    if (driving() && silent) change(Mode::Holding, Cause::ServoSilent, silent);
    falling_ = cut | (falling_ & fallen_ & fast);  // one that has its strength back, until it brakes
    if (falling_ && (driving() || state_.mode == Mode::Holding)) follow_down(falling_);
    const bool all_known = servos_.count && (ranged_ & state_.answered) == servos_.everyone();
    if (all_known && permitted(Want::Drive) && session_.open(now)) {
      start_driving(cut, now);
      return serve_request(now);
    }
    const bool check_ramps = driving() && state_.sequence % kCyclesPerRampCheck == 0;
    if (!check_ramps && !(presence_.doubted() & state_.answered)) return serve_request(now);
    step_ = Step::Torque;
    bus_.sync_read(servos_, state_.answered, sts::kTorque, 2, now + kSyncTimeout);
  }

  // A servo that has cut out drives to its goal again when the alarm clears. So the goal falls too.
  void follow_down(uint8_t cut) {
    for (size_t i = 0; i < servos_.count; ++i) {
      if (cut >> i & 1) joints_[i].catch_at(state_.servos[i].position);
    }
    write_goals(cut);
    fallen_ |= cut;
    if (driving()) change(Mode::Holding, Cause::ServoCutOut, cut);
  }

  // A servo that is back limp is caught where it has fallen to, even if another was back first.
  void take_torque(Micros now) {
    const uint8_t asked = driving() ? kEveryone : presence_.doubted();
    const uint8_t back = asked & state_.answered & bus_.answered();
    uint8_t limp = 0, caught = 0;
    for (size_t i = 0; i < servos_.count; ++i) {
      const uint8_t* data = bus_.reply(i).data;  // a restart clears the torque and the ramp
      if (!(back >> i & 1) || (data[0] && data[1] == sts::kFastestRamp)) continue;
      limp |= static_cast<uint8_t>(1 << i);
      if (!joints_[i].can_start_at(state_.servos[i].position)) continue;
      joints_[i].catch_at(state_.servos[i].position);
      caught |= static_cast<uint8_t>(1 << i);
    }
    presence_.trust(back, now);
    set_ramps(caught);
    write_goals(caught);
    write_all(sts::kTorque, 1, 1, caught);
    if (limp && !driving()) limp |= state_.culprits;
    if (limp) change(Mode::Holding, Cause::ServoRestarted, limp);
    serve_request(now);
  }

  // Goals first and torque second, so that no servo chases a goal that it was left with.
  void start_driving(uint8_t cut, Micros now) {
    uint8_t outside = 0;
    for (size_t i = 0; i < servos_.count; ++i) {
      const bool inside = joints_[i].can_start_at(state_.servos[i].position);
      if (!inside) outside |= static_cast<uint8_t>(1 << i);
    }
    if (outside) return change(state_.mode, Cause::OutOfRange, outside);
    entering_ = fallen_ = 0;
    entry_ends_ = now + kEntryTime;
    for (size_t i = 0; i < servos_.count; ++i) {
      joints_[i].start(state_.servos[i].position, command_.goals[i], state_.mode == Mode::Holding);
      if (joints_[i].outside(state_.servos[i].position)) entering_ |= static_cast<uint8_t>(1 << i);
      state_.servos[i].errors &= static_cast<uint8_t>(~sts::kCutOut);
    }
    write_all(sts::kTorque, 1, 0, cut);  // a trip stands until then, and these are limp already
    set_ramps(kEveryone);
    write_all(sts::kGoalSpeed, 2, 0);  // another program may have left a cap
    write_all(sts::kGoalSpeed, 2, kEntrySpeed, entering_);
    write_goals(kEveryone);
    write_all(sts::kTorque, 1, 1);
    presence_.trust(kEveryone, cycle_began_);
    state_.mode = Mode::Driving;
  }

  void set_ramps(uint8_t chosen) {
    write_all(sts::kMaxAcceleration, 1, sts::kFastestRamp, chosen);  // acts with the next write
    write_all(sts::kAcceleration, 1, sts::kFastestRamp, chosen);
  }

  // For several cycles, because a sync write is not acknowledged.
  void finish_entry(Micros now) {
    write_all(sts::kGoalSpeed, 2, 0, entering_);
    if (now > entry_ends_ + 3 * kLongestCycle) entering_ = 0;
  }

  void serve_request(Micros now) {
    const Request& request = command_.request;
    if (request.number == 0 || request.number == state_.answer.number) return end_cycle();
    state_.answer = {request.number, Outcome::Refused, 0, {}};
    const bool powered = driving() || state_.mode == Mode::Holding;
    if (!harmless(request, powered)) return end_cycle();
    step_ = Step::Request;
    bus_.access(request, now + kRequestTimeout);
  }

  void take_answer() {
    state_.answer.outcome = bus_.answered() ? Outcome::Done : Outcome::Silent;
    if (bus_.answered()) {
      state_.answer.errors = bus_.reply(0).errors;
      const size_t size = command_.request.is_write ? 0 : command_.request.size;
      copy_bytes(state_.answer.data, bus_.reply(0).data, size);
    }
    end_cycle();
  }

  void end_cycle() {
    step_ = Step::Resting;
    ++state_.sequence;
    seal(state_);
    radio_.send(bytes_of(state_), sizeof state_);
  }

  void write_goals(uint8_t chosen) {
    uint16_t goals[kServos];
    for (size_t i = 0; i < kServos; ++i) goals[i] = joints_[i].goal();
    bus_.sync_write(servos_, sts::kGoal, 2, goals, chosen);
  }

  void write_all(uint8_t address, uint8_t size, uint16_t value, uint8_t chosen = kEveryone) {
    uint16_t values[kServos];
    for (uint16_t& each : values) each = value;
    bus_.sync_write(servos_, address, size, values, chosen);
  }

  ServoBus bus_;
  Sink& radio_;
  Session session_;
  ArmCommand command_ = {};  // the one that this cycle serves
  ArmState state_ = {};
  Roster servos_ = {};
  Joint joints_[kServos];
  Presence presence_;
  Micros cycle_began_ = 0, next_cycle_ = 0, entry_ends_ = 0;
  Step step_ = Step::Resting;
  uint8_t ranged_ = 0;  // a bit for each servo whose range was read in this cycle
  uint8_t falling_ = 0;
  uint8_t entering_ = 0, fallen_ = 0;  // those that started outside their ranges, or have cut out
};

}  // namespace ouro
