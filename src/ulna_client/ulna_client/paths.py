"""Where Ulna keeps the user's files."""

import os
from pathlib import Path


def user_dir() -> Path:
    """The folder for calibrations, certificates and settings: $ULNA_HOME or ~/.config/ulna."""
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(os.environ.get("ULNA_HOME") or Path(config, "ulna"))
