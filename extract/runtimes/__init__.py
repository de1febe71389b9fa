"""What runs a model: torch anywhere, or OpenVINO on a CPU. The rest of the pipeline is the same."""
