"""`tooltrust check`, the CI gate on tool descriptions. Only `measured` needs a model."""
