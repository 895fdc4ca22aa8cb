#pragma once

enum gpio_num_t { GPIO_NUM_0, GPIO_NUM_MAX = 40 };
int gpio_get_level(gpio_num_t pin);
