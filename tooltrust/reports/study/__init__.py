"""What the reports of the studies beside the audit share: the page's frame, and the files."""
