"""Folders of log files, on a disk or in a bucket."""
