"""Where fits run: this machine's cores and GPU, or a cluster."""
