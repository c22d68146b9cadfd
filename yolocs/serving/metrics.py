"""The server's Prometheus metrics."""

from collections import Counter
from collections.abc import Iterable

import prometheus_client as prometheus

DURATION_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
BATCH_BUCKETS = (1, 2, 4, 8, 16, 32, 64)


class ServerMetrics:
    """One server's collectors. No label takes a client's text, so the number of series is bounded."""

    def __init__(self) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self.requests = prometheus.Counter("yolocs_requests", "HTTP responses", ["path", "status"], registry=registry)
        self.in_progress = prometheus.Gauge(
            "yolocs_requests_in_progress", "Detection requests that are uploading, queued or running", registry=registry
        )
        self.duration = prometheus.Histogram(
            "yolocs_detect_seconds", "Duration of successful detections", buckets=DURATION_BUCKETS, registry=registry
        )
        self.batch_size = prometheus.Histogram(
            "yolocs_batch_size", "Images per forward pass", buckets=BATCH_BUCKETS, registry=registry
        )
        self._detections = prometheus.Counter(
            "yolocs_detections", "Returned objects", ["class_name"], registry=registry
        )

    def count_detections(self, class_names: Iterable[str]) -> None:
        """Count one returned object for each of `class_names`."""
        for class_name, count in Counter(class_names).items():
            self._detections.labels(class_name).inc(count)
