"""Samples, labels, losses and the training loop."""
