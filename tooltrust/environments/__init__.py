"""Generated tasks with computed answers and working tools."""
