"""Record, replay, plot, compare and export."""
