"""From a scene file to a trained policy: an environment, an expert, collecting and evaluating."""
