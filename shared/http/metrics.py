"""What every service's /metrics reports. No label holds anything that a client wrote."""

from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class RequestMetrics:
    def __init__(self, routes: Sequence[str] = ()) -> None:
        """`routes` are how the service's own paths start."""
        registry = CollectorRegistry()
        self.registry = registry
        self._routes = (*routes, "/health", "/metrics", "/docs")
        ProcessCollector(registry=registry)
        self._requests = Counter("homeworth_requests", "Requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram(
            "homeworth_request_seconds",
            "From a request's headers to its answer.",
            ["route"],
            buckets=[0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120],
            registry=registry,
        )
        self.queue = Gauge("homeworth_requests_in_hand", "Requests being read, queued or run.", registry=registry)

    def count(self, path: str, status: int, seconds: float) -> None:
        route = next((route for route in self._routes if path.startswith(route)), "other")
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)
