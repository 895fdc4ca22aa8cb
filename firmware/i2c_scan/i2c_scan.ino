// Lists the I2C addresses that answer, and the Ouro robot's chips that do not, at 115200 baud.
#include <OuroEsp32.h>
#include <Wire.h>

// With other types, early 2.x cores take `Wire.begin` to mean "be a slave at this address".
constexpr int kSdaPin = 21, kSclPin = 22;
constexpr uint32_t kI2cHertz = 400000;

const char* chip_at(uint8_t address) {
  switch (address) {
    case ouro::kMidImuAddress: return "mid IMU";
    case ouro::kHeadImuAddress: return "head IMU (AD0 high)";
    case ouro::kCurrentAddress: return "INA219";
    default: return nullptr;
  }
}

void setup() {
  Serial.begin(115200);
  Wire.begin(kSdaPin, kSclPin, kI2cHertz);
}

void loop() {
  for (uint8_t address = 0x08; address < 0x78; ++address) {
    Wire.beginTransmission(address);
    const bool found = Wire.endTransmission(true) == 0;
    const char* chip = chip_at(address);
    if (found || chip) {
      Serial.printf("0x%02X %s: %s\n", address, chip ? chip : "other", found ? "ok" : "MISSING");
    }
  }
  Serial.println();
  delay(2000);
}
