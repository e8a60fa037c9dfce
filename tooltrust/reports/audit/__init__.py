"""The results of an audit as files, as a page and as terminal text."""
