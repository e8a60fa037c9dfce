"""The earlier side of `--before git:REF`: the ref's own files and code, or a refusal."""
