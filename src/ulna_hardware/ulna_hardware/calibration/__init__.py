"""Calibrations: the record, its files, finding and judging one, and making a new one."""
