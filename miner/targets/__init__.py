"""What is predicted: the `Target` protocol and its kinds."""
