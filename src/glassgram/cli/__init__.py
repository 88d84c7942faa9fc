"""The `glassgram` command. Commands import what they need only when run, so --help is quick."""
