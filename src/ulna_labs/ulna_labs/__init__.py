"""Four control labs for a class, and the command that grades them."""
