// What the core is wired to in the native tests.
#pragma once
#include <Ouro.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      std::fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition); \
      std::exit(1);                                                           \
    }                                                                         \
  } while (false)

using namespace ouro;
using Bytes = std::vector<uint8_t>;

inline Bytes hex(const std::string& text) {
  std::istringstream words(text);
  Bytes bytes;
  for (unsigned byte; words >> std::hex >> byte;) bytes.push_back(static_cast<uint8_t>(byte));
  return bytes;
}

template <typename Packet>
Bytes to_bytes(const Packet& packet) {
  return Bytes(bytes_of(packet), bytes_of(packet) + sizeof packet);
}

struct Recorder final : Sink {
  void send(const uint8_t* data, size_t size) override { sent.emplace_back(data, data + size); }

  template <typename Packet>
  Packet last() const {
    Packet packet;
    CHECK(!sent.empty() && sent.back().size() == sizeof packet);
    copy_bytes(&packet, sent.back().data(), sizeof packet);
    return packet;
  }

  std::vector<Bytes> sent;
};

// A robot lying flat, whose servos draw 500 mA from a pack at 7400 mV.
struct RobotBench final : RobotBoard, I2c {
  void set_pulses(const uint16_t* pulse_us) override { pulses.assign(pulse_us, pulse_us + 8); }
  uint16_t battery_pin_mv() override { return pin_mv; }
  bool latch_closed() override { return latch; }
  void sleep_until_reset() override { asleep = true; }
  void recover() override { ++recoveries; }
  bool write(uint8_t address, const uint8_t*, size_t) override { return address != loose; }

  bool read(uint8_t address, uint8_t first, uint8_t* data, size_t size) override {
    Bytes bytes(14);
    bytes[4] = 0x20;
    if (address == kCurrentAddress) bytes = first == 1 ? hex("09 c4") : rail;
    copy_bytes(data, bytes.data(), size);
    return address != loose;
  }

  void command(uint16_t pulse, uint8_t flags = kEnabledFlag, uint8_t id = 7) {
    Command packet = {kCommandMagic, id, 1, flags, {}};
    for (size_t i = 0; i < kServos; ++i) packet.pulse_us[i] = pulse;
    robot.on_radio(bytes_of(packet), sizeof packet, now);
  }

  void run(int milliseconds) {
    while (milliseconds--) robot.poll(now += kMillisecond);
  }

  uint8_t status() const { return radio.last<Telemetry>().status; }

  Recorder radio;
  Robot robot{7, kCommandTimeout, *this, *this, radio};
  std::vector<uint16_t> pulses;
  Bytes rail = hex("27 10");
  Micros now = 0;
  uint16_t pin_mv = 1836;
  int loose = 0, recoveries = 0;
  bool latch = false, asleep = false;
};

// Two servos, with the IDs 1 and 2 and the range 1000 to 3000, that are always at their goals.
struct ArmBench final : Sink {
  ArmBench() {
    for (Bytes& registers : memory) {
      registers.resize(512);
      copy_bytes(&registers[sts::kLimits], hex("e8 03 b8 0b").data(), 4);
      registers[sts::kFeedback + 1] = 8;
    }
  }

  void send(const uint8_t* packet, size_t size) override {
    const uint8_t instruction = packet[4], address = packet[5], count = packet[6];
    if (echoing) wire.insert(wire.end(), packet, packet + size);
    if (instruction == sts::kRead) reply(packet[2], address, count);
    if (instruction == sts::kWrite) store(packet[2], address, packet + 6, size - 7);
    if (instruction == sts::kWrite) reply(packet[2], address, 0);
    for (size_t at = 7; at < size - 1; ++at) {
      if (instruction == sts::kSyncRead && !reply(packet[at], address, count)) break;
      if (instruction == sts::kSyncWrite) store(packet[at], address, packet + at + 1, count);
      if (instruction == sts::kSyncWrite) at += count;
    }
  }

  void store(uint8_t id, uint8_t address, const uint8_t* data, size_t size) {
    if (id != 1 && id != 2) return;
    ++writes;
    copy_bytes(&memory[id][address], data, size);
    if (address != sts::kGoal) return;
    memory[id][sts::kTorque] = 1;
    copy_bytes(&memory[id][sts::kFeedback], data, 2);
  }

  bool reply(uint8_t id, uint8_t address, uint8_t size) {
    if ((id != 1 && id != 2) || id == silent) return false;
    Bytes packet = {0xFF, 0xFF, id, static_cast<uint8_t>(size + 2), 0};
    packet.insert(packet.end(), &memory[id][address], &memory[id][address] + size);
    unsigned sum = 0;
    for (size_t i = 2; i < packet.size(); ++i) sum += packet[i];
    packet.push_back(static_cast<uint8_t>(~sum));
    wire.insert(wire.end(), packet.begin(), packet.end());
    return true;
  }

  void deliver(ArmCommand packet) {
    seal(packet);
    arm.on_radio(bytes_of(packet), sizeof packet, now);
  }

  void run(int milliseconds) {
    while (milliseconds--) {
      for (uint8_t byte : wire) arm.on_bus(byte);
      wire.clear();
      arm.poll(now += kMillisecond);
    }
  }

  // Send `command` every 10 ms, as a host does.
  void stream(int milliseconds) {
    for (; milliseconds > 0; milliseconds -= 10) {
      ++command.sequence;
      deliver(command);
      run(10);
    }
  }

  void want(Want wanted) {
    stream(20);
    command.want = wanted;
    command.permit = state().permit;
    stream(30);
  }

  ArmState state() const { return radio.last<ArmState>(); }
  int position(int id = 1) const { return sts::word_at(&memory[id][sts::kFeedback]); }
  bool powered(int id = 1) const { return memory[id][sts::kTorque] != 0; }

  Recorder radio;
  Arm arm{7, kCommandTimeout, 0xA0B0C0D0, *this, radio};
  ArmCommand command = {kArmCommandMagic, 7, kArmVersion, Want::Watch, 0x11223344, 0, 0,
                        2, {1, 2}, {2048, 2048}, {}, 0};
  Bytes memory[3], wire;
  Micros now = 0;
  int silent = 0, writes = 0;
  bool echoing = false;
};
