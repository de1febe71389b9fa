"""What the extractor adds to /metrics."""

from prometheus_client import Counter, Gauge, Histogram

from shared.http.metrics import RequestMetrics


class Metrics(RequestMetrics):
    def __init__(self) -> None:
        super().__init__(["/v1/embeddings", "/v1/models", "/vectors", "/listings", "/info"])
        registry = self.registry
        self.batches = Histogram(
            "homeworth_batch_size",
            "Photos or texts that a lane took at once.",
            ["pipeline"],
            buckets=[2**power for power in range(12)],
            registry=registry,
        )
        self.unpublished = Gauge(
            "homeworth_unpublished_changes", "Acknowledged, and not yet in the store's file.", registry=registry
        )
        self.publishes = Counter("homeworth_publishes", "Attempts to write the store.", ["outcome"], registry=registry)
