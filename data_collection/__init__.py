"""The expert, the recorder, route generation and the dataset format."""
