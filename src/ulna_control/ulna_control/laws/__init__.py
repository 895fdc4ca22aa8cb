"""The mathematics of control: arrays in, arrays out."""
