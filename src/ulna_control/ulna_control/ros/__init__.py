"""The controller manager's topics and actions."""
