"""From judged pairs to clusters, and from a cluster to its golden record."""
