"""Is it real? The screen, the gauntlet, the holdout and the grades."""
