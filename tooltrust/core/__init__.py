"""What every layer shares: types, errors, options, file readers, schemas and statistics."""
