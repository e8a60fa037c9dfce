"""Limits on the size of a server's catalogue."""

MAX_BYTES = 20 * 2**20
MAX_TOOLS = 50_000

TOO_LARGE = "the catalogue passes the limit of 20 MB. Check it in smaller parts."
TOO_MANY = f"the catalogue passes the limit of {MAX_TOOLS:,} tools. Check it in smaller parts."
