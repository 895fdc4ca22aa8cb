// Which commands the arm listens to: those of one host at a time, and only ever newer ones.
#pragma once
#include "packets.h"

namespace ouro {

class Session {
 public:
  explicit Session(Micros timeout) : timeout_(timeout) {}

  bool open(Micros now) const { return now < closes_at_; }

  // Once a host has been silent for the timeout, any host may begin. That is safe because the
  // silence has also changed the permit.
  bool admit(const ArmCommand& command, Micros now) {
    const bool same_host = command.session == newest_.session;
    const bool newer = static_cast<int16_t>(command.sequence - newest_.sequence) > 0;
    if (open(now) && !(same_host && newer)) return false;
    accepted_ = static_cast<uint16_t>(same_host ? accepted_ + 1 : 1);
    newest_ = command;
    closes_at_ = now + timeout_;
    return true;
  }

  const ArmCommand& newest() const { return newest_; }

  void report(ArmState& state, Micros now) const {
    const Micros age = now - (closes_at_ - timeout_);
    state.session = newest_.session;
    state.echo = newest_.sequence;
    state.accepted = accepted_;
    state.command_age_us = age < UINT32_MAX ? static_cast<uint32_t>(age) : UINT32_MAX;
  }

 private:
  const Micros timeout_;
  ArmCommand newest_ = {};
  Micros closes_at_ = 0;
  uint16_t accepted_ = 0;
};

}  // namespace ouro
