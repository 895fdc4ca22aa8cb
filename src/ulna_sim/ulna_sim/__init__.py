"""MuJoCo plants and scenes, and the node that runs them on their own."""

from ulna_core.compiled import prefer_compiled

prefer_compiled(__path__)
