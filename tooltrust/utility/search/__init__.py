"""The search tool: an MCP server's, a folder's or a simulated one, and the store before it."""

from tooltrust.utility.search.corpus import corpus_search
from tooltrust.utility.search.folder import folder_search
from tooltrust.utility.search.protocol import Search
from tooltrust.utility.search.servers import mcp_search
from tooltrust.utility.search.stored import StoredSearch

__all__ = ["Search", "StoredSearch", "corpus_search", "folder_search", "mcp_search"]
