"""When and where does it run? The `miner` command and the Prefect flows."""
