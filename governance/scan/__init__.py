"""Looks into logs without showing them: which fields exist, and what is found in them."""
