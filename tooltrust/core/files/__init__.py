"""Text, JSON and YAML files as people save them."""
