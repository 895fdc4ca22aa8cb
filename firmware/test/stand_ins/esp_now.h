#pragma once
#include <esp_wifi.h>
#include <stddef.h>

struct esp_now_peer_info_t {
  uint8_t peer_addr[6], lmk[16], channel;
  wifi_interface_t ifidx;
  bool encrypt;
  void* priv;
};

#if STAND_IN_CORE >= 30
struct esp_now_recv_info_t;
using esp_now_recv_cb_t = void (*)(const esp_now_recv_info_t* info, const uint8_t* data, int size);
#else
using esp_now_recv_cb_t = void (*)(const uint8_t* mac, const uint8_t* data, int size);
#endif

esp_err_t esp_now_init();
esp_err_t esp_now_register_recv_cb(esp_now_recv_cb_t callback);
esp_err_t esp_now_add_peer(const esp_now_peer_info_t* peer);
esp_err_t esp_now_send(const uint8_t* mac, const uint8_t* data, size_t size);
