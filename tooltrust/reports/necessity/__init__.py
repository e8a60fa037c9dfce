"""The results of `tooltrust necessity` as a page and as terminal text."""
