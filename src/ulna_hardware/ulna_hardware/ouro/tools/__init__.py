"""`doctor`, `check`, `calibrate` and `sysid` for the Ouro robot, whose servos report nothing."""
