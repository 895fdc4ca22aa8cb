"""The subcommands of `ulna ouro`: arguments in, a report out."""
