"""The results of `tooltrust utility` as a page and as terminal text."""
