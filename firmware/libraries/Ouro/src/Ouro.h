// The firmware core. It makes every decision, and knows nothing of Arduino.
#pragma once
#include "ouro/arm.h"
#include "ouro/config.h"
#include "ouro/dongle.h"
#include "ouro/robot.h"
