// Packets on USB serial: AA 55, the length, the packet, the XOR of the packet.
#pragma once
#include "packets.h"

namespace ouro {

constexpr size_t kFraming = 4;

inline uint8_t xor_of(const uint8_t* data, size_t size) {
  uint8_t check = 0;
  for (size_t i = 0; i < size; ++i) check ^= data[i];
  return check;
}

// `size` is at most kMaxPacket.
inline void send_framed(Sink& serial, const uint8_t* packet, size_t size) {
  uint8_t frame[kMaxPacket + kFraming] = {0xAA, 0x55, static_cast<uint8_t>(size)};
  copy_bytes(frame + 3, packet, size);
  frame[3 + size] = xor_of(packet, size);
  serial.send(frame, size + kFraming);
}

// Finds the intact packets in a stream that may hold boot noise and cut-off frames.
class FrameParser {
 public:
  void feed(uint8_t byte, Sink& packets) {
    window_.push(byte);
    while (window_.size() >= kFraming) {
      const uint8_t* frame = window_.data();
      const uint8_t* packet = frame + 3;
      const size_t size = frame[2];
      const bool begins = frame[0] == 0xAA && frame[1] == 0x55 && plausible(packet[0], size);
      if (begins && window_.size() < size + kFraming) return;
      const bool whole = begins && xor_of(packet, size) == packet[size] && intact(packet, size);
      if (whole) packets.send(packet, size);
      window_.drop(whole ? size + kFraming : 1);
    }
  }

 private:
  Window<kMaxPacket + kFraming> window_;
};

}  // namespace ouro
