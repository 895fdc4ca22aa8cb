// The board on an SO-101's servo bus.
#include <OuroEsp32.h>

#if CONFIG_IDF_TARGET_ESP32C3  // Seeed's XIAO bus servo adapter: D7 and D6
constexpr int kBusRxPin = 20, kBusTxPin = 21, kLedPin = ouro::kNoLed;
#else  // Waveshare's servo driver and general driver boards
constexpr int kBusRxPin = 18, kBusTxPin = 19, kLedPin = 2;
#endif
constexpr uint32_t kBusBaud = 1000000;

ouro::Radio radio;
ouro::StreamSink bus(Serial1);
ouro::Arm* arm = nullptr;

void setup() {
  Serial1.setRxBufferSize(1024);
  Serial1.begin(kBusBaud, SERIAL_8N1, kBusRxPin, kBusTxPin);
  ouro::start_radio(radio, kLedPin);
  // esp_random is random only once the radio is on.
  static ouro::Arm instance(ouro::kRobotId, ouro::kCommandTimeout, esp_random(), bus, radio);
  arm = &instance;
}

void loop() {
  ouro::Radio::Packet packet;
  while (radio.receive(packet)) arm->on_radio(packet.data, packet.size, ouro::now());
  for (int n = Serial1.available(); n > 0; --n) arm->on_bus(Serial1.read());
  arm->poll(ouro::now());
  ouro::show(kLedPin, arm->led(ouro::now()));
}
