"""Traces in SQLite and PostgreSQL tables."""
