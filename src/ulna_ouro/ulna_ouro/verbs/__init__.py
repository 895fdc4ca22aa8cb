"""The verbs of `ulna ouro`: arguments in, a report out."""
