"""From recorded routes to the samples of each epoch."""
