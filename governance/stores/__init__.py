"""Where logs are kept: read their facts, and delete from them. Knows nothing of policy."""
