// Holds one hobby servo at its centre, so that its horn can be fitted straight.
#include <OuroEsp32.h>

constexpr uint8_t kServoPin = 13;

ouro::PulsePin servo;

void setup() { servo.begin(kServoPin, 0); }

void loop() {
  servo.write(ouro::kCentrePulse);
  delay(100);
}
