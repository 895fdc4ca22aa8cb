"""Which nodes make each set-up, and the `ulna` command that starts them."""
