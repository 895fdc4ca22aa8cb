"""The work behind `ulna doctor`, `calibrate`, `check` and `sysid`."""
