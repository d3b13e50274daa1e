"""The subcommands of `miner`. Each imports what it needs when it runs."""
