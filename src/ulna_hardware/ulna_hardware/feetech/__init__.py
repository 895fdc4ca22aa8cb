"""The Feetech servo bus behind a USB adapter: packets, driver and emulator."""
