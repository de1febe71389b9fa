"""What the valuation service adds to /metrics."""

from prometheus_client import Counter, Info

from shared.http.metrics import RequestMetrics


class Metrics(RequestMetrics):
    def __init__(self) -> None:
        super().__init__(["/v1/valuations", "/v1/model", "/v1/history", "/v1/sheet", "/v1/table", "/v1/sales"])
        registry = self.registry
        self.model = Info("homeworth_model", "The model being served.", registry=registry)
        self.loads = Counter("homeworth_model_loads", "Attempts to read the folder.", ["outcome"], registry=registry)
        self.homes = Counter("homeworth_homes", 'Homes answered, by grade or "none".', ["grade"], registry=registry)
