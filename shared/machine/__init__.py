"""The cores, the GPU and the cluster that a run may use."""
