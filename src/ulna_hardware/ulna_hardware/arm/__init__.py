"""An arm of bus servos, whatever wire or radio leads to them."""
