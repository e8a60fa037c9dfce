"""An audit under `--defence`. Contests meet it only through `audit.offers`."""
