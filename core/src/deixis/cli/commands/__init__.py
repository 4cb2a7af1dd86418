"""One module a subcommand, each with a function of the same name.

`--help` imports them all, so each imports anything heavy inside its function.
"""
