"""A loopback server that stands in for the public services. Everything it sends is synthetic."""
