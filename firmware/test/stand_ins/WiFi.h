#pragma once

enum wifi_mode_t { WIFI_OFF, WIFI_STA };

struct WiFiClass {
  bool mode(wifi_mode_t mode);
  bool setSleep(bool enabled);
};

extern WiFiClass WiFi;
