"""WebXR teleoperation: page, hand mapping, decoupled IK and haptics."""

from ulna_core.compiled import prefer_compiled

prefer_compiled(__path__)
