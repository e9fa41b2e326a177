"""What the network is taught, worked out from what was recorded."""
