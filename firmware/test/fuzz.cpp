// Mutated frames through the dongle to both robots, and noise on the servo bus.
// Usage: fuzz ROUNDS SEED. Build it with sanitizers; they find what the checks here do not.
#include <random>

#include "bench.h"

std::mt19937 chance;

size_t below(size_t limit) { return chance() % limit; }
uint8_t any_byte() { return below(2) ? hex("aa 55 ff 00 c5 a6 07")[below(7)] : below(256); }

void mutate(Bytes& bytes) {
  const size_t at = below(bytes.size());
  switch (below(4)) {
    case 0: bytes[at] = any_byte(); break;
    case 1: bytes.insert(bytes.begin() + at, 1 + below(300), any_byte()); break;
    case 2: bytes.resize(at + 1); break;
    default: bytes[at] ^= 1 << below(8);
  }
}

// Damage under the CRC and the XOR gets past them, and so reaches the code behind.
Bytes some_packet(ArmBench& host) {
  ArmCommand& command = host.command;
  ++command.sequence;
  if (below(20) == 0) command.want = below(4) ? Want::Drive : static_cast<Want>(below(3));
  if (below(5) == 0) command.permit = host.state().permit;
  if (below(5) == 0) command.goals[below(2)] = below(5000);
  // Reads only: a write may rightly change the range that the checks take as fixed.
  command.request = {any_byte(), 0, uint8_t(below(4)), any_byte(), uint8_t(below(17)), {}};
  Bytes packet = to_bytes(command);
  if (below(4) == 0) packet = hex("c5 07 01 01 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05 dc 05");
  if (below(8) == 0) mutate(packet);
  if (packet.size() > kMaxPacket) packet.resize(kMaxPacket);
  if (packet.size() == sizeof command) {
    packet[offsetof(ArmCommand, request) + offsetof(Request, is_write)] = 0;
    const uint16_t crc = crc16(packet.data(), packet.size() - 2);
    copy_bytes(&packet[packet.size() - 2], &crc, 2);
  }
  return packet;
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  chance.seed(std::atoi(argv[2]));
  Recorder line, usb, air;
  Dongle dongle(7, usb, air);
  ArmBench arm;
  RobotBench robot;
  long relayed = 0, driven = 0;
  arm.run(1);
  for (long round = std::atol(argv[1]); round > 0; --round) {
    const Bytes packet = some_packet(arm);
    send_framed(line, packet.data(), packet.size());
    while (below(4) == 0) mutate(line.sent[0]);
    for (uint8_t byte : line.sent[0]) dongle.on_serial(byte);
    dongle.on_radio(line.sent[0].data(), line.sent[0].size());
    for (const Bytes& heard : air.sent) {
      CHECK(intact(heard.data(), heard.size()) && heard[1] == 7);
      arm.arm.on_radio(heard.data(), heard.size(), arm.now);
      robot.robot.on_radio(heard.data(), heard.size(), robot.now);
      ++relayed;
    }
    for (int step = below(200) ? 5 : 400; step > 0; --step) {
      const int before = arm.position();
      if (below(10) == 0) arm.wire.insert(arm.wire.begin(), below(9), any_byte());
      arm.run(1);
      CHECK(arm.position() >= 1000 && arm.position() <= 3000);
      CHECK(std::abs(arm.position() - before) <= kArmTicksPerSecond / 50 + 1);
    }
    robot.run(5);
    for (uint16_t pulse : robot.pulses) CHECK(!pulse || (pulse >= 500 && pulse <= 2500));
    driven += arm.state().mode == Mode::Driving;
    line.sent.clear(), usb.sent.clear(), air.sent.clear(), robot.radio.sent.clear();
    arm.radio.sent = {arm.radio.sent.back()};
  }
  std::printf("relayed %ld\ndriven %ld\n", relayed, driven);
}
