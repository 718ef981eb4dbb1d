"""Applies a policy: to one value, one record, and a whole export."""
