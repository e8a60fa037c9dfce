"""The necessity study, after When2Tool: does a model call a tool only when it needs one?"""
