"""Results and betting lines: nflverse, football-data.co.uk, and the user's own files."""
