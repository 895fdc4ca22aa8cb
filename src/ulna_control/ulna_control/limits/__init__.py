"""Limits on the reference's velocity v. Each contributes rows to G v <= h."""

from ulna_control.limits.base import Inequalities, Limit

__all__ = ["Inequalities", "Limit"]
