"""A study's `[panels.*]` tables: a universe of names, ranked against each other."""
