"""Which tool a query reaches. `eval` and the measured check both ask it with this code."""
