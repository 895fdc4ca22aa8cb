"""The name that `ulna_ouro.dimensions` had in earlier releases."""

from ulna_ouro.dimensions import *  # noqa: F403
