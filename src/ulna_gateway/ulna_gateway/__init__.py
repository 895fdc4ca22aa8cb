"""The WebSocket relay, and the TLS, token and Origin rules."""
