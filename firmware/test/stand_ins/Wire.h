#pragma once
#include <Arduino.h>

class TwoWire : public Stream {
 public:
  bool begin(int sda, int scl, uint32_t hertz = 0);
#if STAND_IN_CORE < 30  // early 2.x has this one for slaves, which must not be chosen by accident
  bool begin(uint8_t address, int sda = -1, int scl = -1, uint32_t hertz = 0) = delete;
#endif
  bool end();
  void setTimeOut(uint16_t milliseconds);
  void beginTransmission(uint8_t address);
  uint8_t endTransmission(bool stop);
  size_t requestFrom(uint8_t address, size_t size, bool stop);
};

extern TwoWire Wire;
