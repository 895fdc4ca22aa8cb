#pragma once

[[noreturn]] void esp_deep_sleep_start();
