"""What was known when? Sources, release rules and the vintage store."""
