"""Tasks that outgrow mental arithmetic as their numbers grow."""
