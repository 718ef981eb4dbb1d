"""File formats: bytes to blocks of documents and back, streamed. Knows nothing of what they say."""
