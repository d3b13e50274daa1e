"""A study's `[games.*]` tables, and the features that are made from results and lines."""
