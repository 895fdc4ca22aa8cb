#pragma once
#include <Arduino.h>

class TwoWire : public Stream {
 public:
  bool begin(int sda, int scl, uint32_t hertz = 0);
  bool end();
  void setTimeOut(uint16_t milliseconds);
  void beginTransmission(uint8_t address);
  uint8_t endTransmission(bool stop);
  size_t requestFrom(uint8_t address, size_t size, bool stop);
};

extern TwoWire Wire;
