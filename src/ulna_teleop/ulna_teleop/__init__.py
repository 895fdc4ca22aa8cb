"""WebXR teleoperation: page, hand mapping, decoupled IK and haptics."""
