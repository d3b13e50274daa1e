"""A gallery of inputs that look like an edge and are none, each beside an honest twin. See docs/accuracy.md."""
