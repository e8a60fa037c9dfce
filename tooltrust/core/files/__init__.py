"""Users' files as people save them. Each is read here, within limits, or raises InputError."""
