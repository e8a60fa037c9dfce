"""`improve`: better and shorter descriptions, tested on held-out queries."""
