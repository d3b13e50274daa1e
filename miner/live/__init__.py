"""Signals as they were published: their record in the ledger, the book that they add up to, and what they earned."""
