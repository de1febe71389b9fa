"""What /metrics reports. No label holds anything that a client wrote."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        registry = CollectorRegistry()
        self.registry = registry
        ProcessCollector(registry=registry)
        self.requests = Counter("homeworth_requests", "Requests answered.", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "homeworth_request_seconds",
            "From a request's headers to its answer.",
            ["route"],
            buckets=[0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120],
            registry=registry,
        )
        self.batches = Histogram(
            "homeworth_batch_size",
            "Photos or texts that a lane took at once.",
            ["pipeline"],
            buckets=[2**power for power in range(12)],
            registry=registry,
        )
        self.queue = Gauge("homeworth_requests_in_hand", "Requests being read, queued or run.", registry=registry)
        self.unpublished = Gauge(
            "homeworth_unpublished_changes", "Acknowledged, and not yet in the store's file.", registry=registry
        )
        self.publishes = Counter("homeworth_publishes", "Attempts to write the store.", ["outcome"], registry=registry)
