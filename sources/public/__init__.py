"""Adapters for public data, a module each."""
