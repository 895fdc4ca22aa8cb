"""The real firmware cores, built for this machine, with emulated wires and air between them."""
