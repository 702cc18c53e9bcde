"""One module for each command: `add_parser(commands)` declares it and sets `run`."""
