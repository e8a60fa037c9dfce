"""What the studies of episodes share: their run folder and their result lines."""
