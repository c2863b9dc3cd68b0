"""Loading, running, training and scoring bundles."""
