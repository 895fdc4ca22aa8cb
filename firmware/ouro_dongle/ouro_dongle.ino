// The board that stays in the computer's USB port. It serves an Ouro robot or an arm.
#include <OuroEsp32.h>

constexpr int kLedPin = 2;

ouro::Radio radio;
ouro::StreamSink usb(Serial);
ouro::Dongle dongle(ouro::kRobotId, usb, radio);

void setup() {
  Serial.setRxBufferSize(1024);
  Serial.setTxBufferSize(1024);
  Serial.begin(ouro::kUsbBaud);
  ouro::start_radio(radio, kLedPin);
}

void loop() {
  for (int n = Serial.available(); n > 0; --n) dongle.on_serial(Serial.read());
  ouro::Radio::Packet packet;
  while (radio.receive(packet)) dongle.on_radio(packet.data, packet.size);
  ouro::show(kLedPin, dongle.led());
}
