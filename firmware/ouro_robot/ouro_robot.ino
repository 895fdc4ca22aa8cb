// The classic ESP32 that rides on an Ouro robot, wired as a stock one is.
#include <OuroEsp32.h>
#include <Wire.h>
#include <driver/gpio.h>
#include <esp_sleep.h>

constexpr uint8_t kServoPins[ouro::kServos] = {13, 26, 16, 17, 18, 19, 23, 25};  // tail first
constexpr uint8_t kLatchPin = 27, kBatteryPin = 34, kLedPin = 2;
// With other types, early 2.x cores take `Wire.begin` to mean "be a slave at this address".
constexpr int kSdaPin = 21, kSclPin = 22;
constexpr uint32_t kI2cHertz = 400000;

class Board final : public ouro::RobotBoard {
 public:
  void begin() {
    for (uint8_t i = 0; i < ouro::kServos; ++i) {
      pinMode(kServoPins[i], OUTPUT);
      digitalWrite(kServoPins[i], LOW);
      servos_[i].begin(kServoPins[i], i);
    }
    pinMode(kLatchPin, INPUT_PULLUP);
    analogSetAttenuation(ADC_11db);
  }

  void set_pulses(const uint16_t* pulse_us) override {
    for (size_t i = 0; i < ouro::kServos; ++i) servos_[i].write(pulse_us[i]);
  }

  uint16_t battery_pin_mv() override { return analogReadMilliVolts(kBatteryPin); }
  bool latch_closed() override { return digitalRead(kLatchPin) == LOW; }

  void sleep_until_reset() override {
    esp_wifi_stop();
    esp_deep_sleep_start();
  }

 private:
  ouro::PulsePin servos_[ouro::kServos];
};

class WireBus final : public ouro::I2c {
 public:
  void begin() {
    Wire.begin(kSdaPin, kSclPin, kI2cHertz);
    Wire.setTimeOut(3);
  }

  bool write(uint8_t address, const uint8_t* data, size_t size) override {
    Wire.beginTransmission(address);
    Wire.write(data, size);
    return Wire.endTransmission(true) == 0;
  }

  bool read(uint8_t address, uint8_t first_register, uint8_t* data, size_t size) override {
    Wire.beginTransmission(address);
    Wire.write(first_register);
    if (Wire.endTransmission(false) != 0) return false;
    if (Wire.requestFrom(address, size, true) != size) return false;
    for (size_t i = 0; i < size; ++i) data[i] = Wire.read();
    return true;
  }

  // A chip that was cut off in mid-byte lets go of SDA within nine clocks. Then comes a STOP.
  void recover() override {
    if (is_high(kSdaPin) && is_high(kSclPin)) return;
    Wire.end();
    pinMode(kSdaPin, INPUT_PULLUP);
    pinMode(kSclPin, OUTPUT_OPEN_DRAIN);
    for (int n = 0; n < 9 && !is_high(kSdaPin); ++n) dip(kSclPin);
    digitalWrite(kSclPin, HIGH);
    pinMode(kSdaPin, OUTPUT_OPEN_DRAIN);
    dip(kSdaPin);
    begin();
  }

 private:
  // In 3.x, digitalRead can refuse a pin that Wire has, and then says LOW.
  static bool is_high(int pin) { return gpio_get_level(static_cast<gpio_num_t>(pin)) != 0; }

  static void dip(uint8_t pin) {
    digitalWrite(pin, LOW);
    delayMicroseconds(5);
    digitalWrite(pin, HIGH);
    delayMicroseconds(5);
  }
};

Board board;
WireBus i2c;
ouro::Radio radio;
ouro::Robot robot(ouro::kRobotId, ouro::kCommandTimeout, board, i2c, radio);

void setup() {
  board.begin();
  i2c.begin();
  ouro::start_radio(radio, kLedPin);
}

void loop() {
  ouro::Radio::Packet packet;
  while (radio.receive(packet)) robot.on_radio(packet.data, packet.size, ouro::now());
  robot.poll(ouro::now());
  ouro::show(kLedPin, robot.led(ouro::now()));
}
