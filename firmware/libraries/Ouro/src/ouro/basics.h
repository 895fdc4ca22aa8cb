// What every part of the core uses. The core is C++11, because Arduino-ESP32 2.x is, and
// includes only these two headers, because bare cross compilers have no others.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace ouro {

using Micros = int64_t;  // since boot; too wide to wrap
constexpr Micros kMillisecond = 1000;
constexpr Micros kSecond = 1000 * kMillisecond;

// Somewhere to send bytes: a UART, or the radio, where each call is one packet.
class Sink {
 public:
  virtual void send(const uint8_t* data, size_t size) = 0;

 protected:
  ~Sink() = default;
};

inline int32_t clamped(int32_t value, int32_t low, int32_t high) {
  return value < low ? low : value > high ? high : value;
}

// `from`, moved towards `to` by at most `step`.
inline int32_t approach(int32_t from, int32_t to, int32_t step) {
  return clamped(to, from - step, from + step);
}

inline void copy_bytes(void* to, const void* from, size_t size) {
  __builtin_memmove(to, from, size);
}

// Bytes that wait to be parsed. A parser drops one at a time from the front until what is left
// could begin a packet, so a false start never swallows a true packet behind it.
template <size_t Capacity>
class Window {
 public:
  void push(uint8_t byte) {
    if (size_ == Capacity) drop(1);
    bytes_[size_++] = byte;
  }
  void drop(size_t count) {
    size_ -= count;
    copy_bytes(bytes_, bytes_ + count, size_);
  }
  const uint8_t* data() const { return bytes_; }
  size_t size() const { return size_; }

 private:
  uint8_t bytes_[Capacity] = {};
  size_t size_ = 0;
};

}  // namespace ouro
