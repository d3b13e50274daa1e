"""Worlds in which the truth is known, for measuring how often the pipeline is wrong."""
