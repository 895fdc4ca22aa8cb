"""What all emulators share: their contract, and the two ways to run one."""
