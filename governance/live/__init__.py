"""Sanitizes inside an application, before anything is stored."""
