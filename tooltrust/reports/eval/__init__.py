"""An evaluation's results in each format of the check."""
