"""What the studies beside the audit share: a run folder's manifest, and asking its models."""
