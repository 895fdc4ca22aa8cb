// The core as a shared library, for ulna_hardware/ouro/emulation/cores.py.
#include <Ouro.h>

using namespace ouro;

extern "C" {
using Send = void (*)(const uint8_t* data, size_t size);

struct RobotHooks {
  void (*set_pulses)(const uint16_t* pulse_us);
  uint16_t (*battery_pin_mv)();
  bool (*latch_closed)();
  void (*sleep_until_reset)();
  bool (*i2c_write)(uint8_t address, const uint8_t* data, size_t size);
  bool (*i2c_read)(uint8_t address, uint8_t first_register, uint8_t* data, size_t size);
};
}

namespace {

struct Wire final : Sink {
  explicit Wire(Send hook) : hook(hook) {}
  void send(const uint8_t* data, size_t size) override { hook(data, size); }
  Send hook;
};

// What all three boards have: a radio, perhaps a wire, and a loop.
struct Board {
  Board(Send wire, Send radio) : wire(wire), radio(radio) {}
  virtual ~Board() = default;
  virtual void on_radio(const uint8_t* packet, size_t size, Micros now) = 0;
  virtual void on_wire(uint8_t) {}
  virtual void poll(Micros) {}
  Wire wire, radio;
};

struct DongleBoard final : Board {
  DongleBoard(uint8_t id, Send usb, Send air) : Board(usb, air), core(id, wire, radio) {}
  void on_radio(const uint8_t* packet, size_t size, Micros) override {
    core.on_radio(packet, size);
  }
  void on_wire(uint8_t byte) override { core.on_serial(byte); }
  Dongle core;
};

struct ArmBoard final : Board {
  ArmBoard(uint8_t id, Micros timeout, uint32_t boot, Send bus, Send air)
      : Board(bus, air), core(id, timeout, boot, wire, radio) {}
  void on_radio(const uint8_t* packet, size_t size, Micros now) override {
    core.on_radio(packet, size, now);
  }
  void on_wire(uint8_t byte) override { core.on_bus(byte); }
  void poll(Micros now) override { core.poll(now); }
  Arm core;
};

struct OuroBoard final : Board, RobotBoard, I2c {
  OuroBoard(uint8_t id, Micros timeout, const RobotHooks& hooks, Send air)
      : Board(nullptr, air), hooks(hooks), core(id, timeout, *this, *this, radio) {}
  void on_radio(const uint8_t* packet, size_t size, Micros now) override {
    core.on_radio(packet, size, now);
  }
  void poll(Micros now) override { core.poll(now); }

  void set_pulses(const uint16_t* pulse_us) override { hooks.set_pulses(pulse_us); }
  uint16_t battery_pin_mv() override { return hooks.battery_pin_mv(); }
  bool latch_closed() override { return hooks.latch_closed(); }
  void sleep_until_reset() override { hooks.sleep_until_reset(); }
  bool write(uint8_t address, const uint8_t* data, size_t size) override {
    return hooks.i2c_write(address, data, size);
  }
  bool read(uint8_t address, uint8_t first, uint8_t* data, size_t size) override {
    return hooks.i2c_read(address, first, data, size);
  }
  void recover() override {}  // an emulated line is never stuck

  RobotHooks hooks;
  Robot core;
};

}  // namespace

extern "C" {

Board* ouro_dongle(uint8_t id, Send usb, Send air) { return new DongleBoard(id, usb, air); }

Board* ouro_arm(uint8_t id, Micros timeout, uint32_t boot, Send bus, Send air) {
  return new ArmBoard(id, timeout, boot, bus, air);
}

Board* ouro_robot(uint8_t id, Micros timeout, const RobotHooks* hooks, Send air) {
  return new OuroBoard(id, timeout, *hooks, air);
}

void ouro_on_radio(Board* board, const uint8_t* packet, size_t size, Micros now) {
  board->on_radio(packet, size, now);
  board->poll(now);
}

void ouro_on_wire(Board* board, const uint8_t* data, size_t size, Micros now) {
  for (size_t i = 0; i < size; ++i) board->on_wire(data[i]);
  board->poll(now);
}

void ouro_poll(Board* board, Micros now) { board->poll(now); }
void ouro_free(Board* board) { delete board; }
}
