"""Format profiles: which class each field of a record has, and which facts it states."""
