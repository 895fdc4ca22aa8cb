#pragma once
#include <stdint.h>

using esp_err_t = int;
#define ESP_OK 0

enum wifi_interface_t { WIFI_IF_STA, WIFI_IF_AP };
enum wifi_ps_type_t { WIFI_PS_NONE };
enum wifi_second_chan_t { WIFI_SECOND_CHAN_NONE };

esp_err_t esp_wifi_set_ps(wifi_ps_type_t type);
esp_err_t esp_wifi_set_channel(uint8_t primary, wifi_second_chan_t second);
esp_err_t esp_wifi_stop();
