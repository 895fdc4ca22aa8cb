"""The Feetech bus, the Ouro link, calibration, emulators and bring-up tools."""
