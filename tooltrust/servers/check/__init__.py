"""The CI gate on tool descriptions. Only `measured` needs a model, or any slow import."""
