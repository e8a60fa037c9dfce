"""Tools from MCP servers, files and client configs."""

from tooltrust.servers.catalogs.loading import load
from tooltrust.servers.catalogs.saved import save
from tooltrust.servers.client.server import Server

__all__ = ["Server", "load", "save"]
