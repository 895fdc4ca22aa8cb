// Stand-ins declare what the sketches use of Arduino-ESP32, as we read its documentation. They
// check our code against that reading and no more. Define STAND_IN_CORE as 20 or 30.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ESP_ARDUINO_VERSION_MAJOR (STAND_IN_CORE / 10)

#define LOW 0
#define HIGH 1
#define OUTPUT 0x03
#define INPUT_PULLUP 0x05
#define OUTPUT_OPEN_DRAIN 0x13
#define SERIAL_8N1 0x800001c

// Names that Arduino takes as macros, and that the core must therefore leave alone.
#define bit(b) arduino_macro
#define word(...) arduino_macro
#define degrees(x) arduino_macro
#define radians(x) arduino_macro
#define constrain(x, low, high) arduino_macro
#define sq(x) arduino_macro

using QueueHandle_t = struct Queue*;
#define pdTRUE 1
QueueHandle_t xQueueCreate(unsigned length, unsigned item_size);
int xQueueSend(QueueHandle_t queue, const void* item, uint32_t ticks);
int xQueueReceive(QueueHandle_t queue, void* item, uint32_t ticks);

void setup();
void loop();
void delay(uint32_t milliseconds);
void delayMicroseconds(uint32_t microseconds);
void pinMode(uint8_t pin, uint8_t mode);
void digitalWrite(uint8_t pin, uint8_t level);
int digitalRead(uint8_t pin);
enum adc_attenuation_t { ADC_0db, ADC_2_5db, ADC_6db, ADC_11db };
void analogSetAttenuation(adc_attenuation_t attenuation);
uint32_t analogReadMilliVolts(uint8_t pin);

#if STAND_IN_CORE >= 30
bool ledcAttachChannel(uint8_t pin, uint32_t hertz, uint8_t bits, uint8_t channel);
bool ledcWrite(uint8_t pin, uint32_t duty);
#else
uint32_t ledcSetup(uint8_t channel, uint32_t hertz, uint8_t bits);
void ledcAttachPin(uint8_t pin, uint8_t channel);
void ledcWrite(uint8_t channel, uint32_t duty);
#endif

class Stream {
 public:
  int available();
  int read();
  size_t write(uint8_t byte);
  size_t write(const uint8_t* data, size_t size);
  size_t printf(const char* format, ...) __attribute__((format(printf, 2, 3)));
  size_t println();
};

class HardwareSerial : public Stream {
 public:
  void begin(unsigned long baud, uint32_t config = SERIAL_8N1, int8_t rx = -1, int8_t tx = -1);
  size_t setRxBufferSize(size_t size);
  size_t setTxBufferSize(size_t size);
};

extern HardwareSerial Serial, Serial1;
