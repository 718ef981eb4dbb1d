"""Decides which traces go, deletes them, and proves it."""
