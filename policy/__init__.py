"""The sensor rig, what the policy may observe, its network and its weights files."""
