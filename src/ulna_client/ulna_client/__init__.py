"""The wire protocol, the Robot client, one-shot commands and the terminal UI."""
