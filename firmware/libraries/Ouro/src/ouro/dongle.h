// The dongle: one robot's commands go from USB to the air, and its reports come back.
#pragma once
#include "frames.h"

namespace ouro {

// It relays the arm's packets of any version, so a new version needs no new dongle.
class Dongle final : private Sink {
 public:
  Dongle(uint8_t robot_id, Sink& serial, Sink& radio)
      : robot_id_(robot_id), serial_(serial), radio_(radio) {}

  void on_serial(uint8_t byte) { parser_.feed(byte, *this); }

  void on_radio(const uint8_t* packet, size_t size) {
    if (!intact(packet, size) || packet[1] != robot_id_) return;
    if (packet[0] != kTelemetryMagic && packet[0] != kArmStateMagic) return;
    send_framed(serial_, packet, size);
    ++reports_;
  }

  bool led() const { return reports_ / 50 % 2 != 0; }

 private:
  void send(const uint8_t* packet, size_t size) override {
    const bool is_command = packet[0] == kCommandMagic || packet[0] == kArmCommandMagic;
    if (is_command && packet[1] == robot_id_) radio_.send(packet, size);
  }

  const uint8_t robot_id_;
  Sink& serial_;
  Sink& radio_;
  FrameParser parser_;
  uint32_t reports_ = 0;
};

}  // namespace ouro
