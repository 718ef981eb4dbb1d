"""Guessing the mapping of a home-made database from its names, keys and rows."""
