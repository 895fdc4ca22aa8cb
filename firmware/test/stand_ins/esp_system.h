#pragma once
#include <stdint.h>

#if STAND_IN_CORE < 30
uint32_t esp_random();
#endif
