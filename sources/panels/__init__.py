"""Bars of many names: from the user's files, or from Binance's archive."""
