"""The server's world, the expert and the criteria, stepped together in one process."""
