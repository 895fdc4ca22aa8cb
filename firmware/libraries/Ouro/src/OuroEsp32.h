// The core's ports on Arduino-ESP32 2.x and 3.x.
#pragma once
#include <Arduino.h>
#include <WiFi.h>
#include <esp_idf_version.h>
#include <esp_now.h>
#include <esp_timer.h>
#include <esp_wifi.h>
#if ESP_IDF_VERSION_MAJOR >= 5
#include <esp_random.h>
#else
#include <esp_system.h>
#endif

#include "Ouro.h"

namespace ouro {

inline Micros now() { return esp_timer_get_time(); }

class StreamSink final : public Sink {
 public:
  explicit StreamSink(Stream& stream) : stream_(stream) {}
  void send(const uint8_t* data, size_t size) override { stream_.write(data, size); }

 private:
  Stream& stream_;
};

// ESP-NOW broadcast, unencrypted, as on a stock Ouro.
class Radio final : public Sink {
 public:
  struct Packet {
    uint8_t size;
    uint8_t data[kMaxPacket];
  };

  bool begin() {
    inbox() = xQueueCreate(16, sizeof(Packet));
    esp_now_peer_info_t everyone = {};
    memset(everyone.peer_addr, 0xFF, sizeof everyone.peer_addr);
    everyone.channel = kChannel;
    everyone.ifidx = WIFI_IF_STA;
    WiFi.setSleep(false);  // or Arduino's own task turns modem sleep back on once Wi-Fi is up
    return inbox() != nullptr && WiFi.mode(WIFI_STA) && esp_wifi_set_ps(WIFI_PS_NONE) == ESP_OK &&
           esp_wifi_set_channel(kChannel, WIFI_SECOND_CHAN_NONE) == ESP_OK &&
           esp_now_init() == ESP_OK && esp_now_register_recv_cb(on_receive) == ESP_OK &&
           esp_now_add_peer(&everyone) == ESP_OK;
  }

  // A packet that cannot be queued is lost like any other, and the link allows for that.
  void send(const uint8_t* data, size_t size) override {
    static const uint8_t everyone[6] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
    esp_now_send(everyone, data, size);
  }

  bool receive(Packet& packet) { return xQueueReceive(inbox(), &packet, 0) == pdTRUE; }

 private:
#if ESP_IDF_VERSION_MAJOR >= 5
  using Sender = esp_now_recv_info_t;
#else
  using Sender = uint8_t;
#endif

  static QueueHandle_t& inbox() {
    static QueueHandle_t queue = nullptr;
    return queue;
  }

  // This runs in the Wi-Fi task, so it only copies.
  static void on_receive(const Sender*, const uint8_t* data, int size) {
    if (size <= 0 || size > static_cast<int>(kMaxPacket)) return;
    Packet packet = {static_cast<uint8_t>(size), {}};
    memcpy(packet.data, data, packet.size);
    xQueueSend(inbox(), &packet, 0);
  }
};

// A hobby servo's signal, at 50 Hz. 14 bits, which every ESP32 has, resolve 1.2 us.
class PulsePin {
 public:
  void begin(uint8_t pin, uint8_t channel) {
#if ESP_ARDUINO_VERSION_MAJOR >= 3
    ledcAttachChannel(pin, kHertz, kBits, channel);
    handle_ = pin;
#else
    ledcSetup(channel, kHertz, kBits);
    ledcAttachPin(pin, channel);
    handle_ = channel;
#endif
    free_at_ = now() + kPeriod;  // attaching has written a width of 0
  }

  // Call this over and over: it takes one width a period. On a classic ESP32, a second write in a
  // period is lost, or in newer cores waits out the period with interrupts off.
  void write(uint32_t pulse_us) {
    if (now() < free_at_) return;
    ledcWrite(handle_, ((pulse_us << kBits) + kPeriod / 2) / kPeriod);
    free_at_ = now() + kPeriod;
  }

 private:
  static constexpr uint32_t kHertz = 50, kPeriod = kSecond / kHertz;
  static constexpr uint8_t kBits = 14;
  uint8_t handle_ = 0;  // what ledcWrite takes: the channel in 2.x, the pin in 3.x
  Micros free_at_ = 0;
};

constexpr int kNoLed = -1;

inline void show(int led_pin, bool on) {
  if (led_pin != kNoLed) digitalWrite(static_cast<uint8_t>(led_pin), on ? HIGH : LOW);
}

// A board without a radio can do nothing but say so, by blinking five times a second.
inline void start_radio(Radio& radio, int led_pin) {
  if (led_pin != kNoLed) pinMode(static_cast<uint8_t>(led_pin), OUTPUT);
  if (radio.begin()) return;
  for (bool on = true;; on = !on) {
    show(led_pin, on);
    delay(100);
  }
}

}  // namespace ouro
