"""Readers' ways in to the logs, and reports on who may see what."""
