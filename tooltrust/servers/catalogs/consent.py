"""What a config may do only with the user's consent: a file in a checkout is not the user."""

from tooltrust.servers.catalogs.configs import Entry
from tooltrust.servers.client.endpoints import Address


def to_approve(entry: Entry, signing_in: bool = False) -> str | None:
    """What reaching a config's server would run or send, in words. None if it needs no consent.

    `signing_in` says that the user asked to sign in to this server, which covers a stored sign-in.
    """
    if entry.to_approve or signing_in or not isinstance(entry.endpoint, Address):
        return entry.to_approve
    from tooltrust.servers.client import oauth  # slow to import

    if oauth.needs_consent(entry.endpoint):
        return f"send your stored sign-in to {entry.endpoint.shown}"
    return None


def refusal(entry: Entry, action: str) -> str:
    """The message for a server whose `action` the user did not agree to."""
    if not isinstance(entry.endpoint, Address):
        return "A config's commands run with your rights: read it, then pass --start-servers."
    how = "--start-servers" if entry.to_approve else "--start-servers, or --sign-in once"
    return f"The config would {action}. If you trust it, pass {how}."
