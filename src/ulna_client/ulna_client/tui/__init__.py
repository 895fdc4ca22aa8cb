"""The terminal UI. Only `app` and `pages` need the extra."""
