"""`tooltrust rivals`: how many queries an edit to a rival takes from the right tool."""
