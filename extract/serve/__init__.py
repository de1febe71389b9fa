"""The extraction service. `extract.serve.server.serve` is the Python form of the command."""
