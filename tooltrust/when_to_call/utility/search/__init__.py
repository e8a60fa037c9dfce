"""The search tool: an MCP server's, a folder's or a simulated one, and the store before it."""

from tooltrust.when_to_call.utility.search.corpus import corpus_search
from tooltrust.when_to_call.utility.search.folder import folder_search
from tooltrust.when_to_call.utility.search.protocol import Search
from tooltrust.when_to_call.utility.search.servers import mcp_search
from tooltrust.when_to_call.utility.search.stored import StoredSearch

__all__ = ["Search", "StoredSearch", "corpus_search", "folder_search", "mcp_search"]
