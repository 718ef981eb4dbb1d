"""Text in, spans out. Nothing here knows of logs, roles or policies."""
