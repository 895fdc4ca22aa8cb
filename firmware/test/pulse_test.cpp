// The servo pins of OuroEsp32.h, on a timer that takes one width a period.
#define STAND_IN_CORE 30
#include "bench.h"
// Arduino's macros would upset the standard headers, so this comes last.
#include <OuroEsp32.h>

Micros clock_us = 0, written_at = 0;
uint32_t duty = 0;

int64_t esp_timer_get_time() { return clock_us; }
bool ledcAttachChannel(uint8_t, uint32_t, uint8_t, uint8_t) { return true; }

bool ledcWrite(uint8_t pin, uint32_t value) {
  CHECK(pin == 13 && clock_us - written_at >= 20 * kMillisecond);
  written_at = clock_us;
  duty = value;
  return true;
}

int main() {
  PulsePin pin;
  pin.begin(13, 0);
  const auto duty_after_a_period_of = [&](uint32_t pulse_us) {
    for (int tick = 0; tick < 4; ++tick) {
      clock_us += 5 * kMillisecond;
      pin.write(pulse_us);
    }
    return duty;
  };
  CHECK(duty_after_a_period_of(1500) == 1229);
  CHECK(duty_after_a_period_of(2500) == 2048);
  CHECK(duty_after_a_period_of(0) == 0);
}
