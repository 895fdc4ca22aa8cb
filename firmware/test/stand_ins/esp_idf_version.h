#pragma once

#define ESP_IDF_VERSION_MAJOR (STAND_IN_CORE >= 30 ? 5 : 4)
