"""The Ouro robot: model, gaits, environment and training."""
