"""The smoothstep, with which every move from rest to rest and every take-over is eased."""

PEAK_SLOPE = 1.5


def smoothstep(share: float) -> float:
    """Return 3 s² - 2 s³ for s = `share` clipped to [0, 1]."""
    s = min(max(share, 0.0), 1.0)
    return s * s * (3 - 2 * s)


def ease_duration(distance: float, peak_speed: float) -> float:
    """Return the seconds in which a smoothstep covers `distance` (rad) at `peak_speed` (rad/s)."""
    return PEAK_SLOPE * distance / peak_speed
