"""The mathematics of control."""

from ulna_core.compiled import prefer_compiled

prefer_compiled(__path__)
