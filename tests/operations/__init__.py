"""A small synthetic study, and the accidents that befall it. Shared by tests and benchmarks."""
