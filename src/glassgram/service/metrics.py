"""Prometheus metrics. No label holds anything that a client sent."""

import os
from collections import Counter as Tally
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, about: str, *labels: str) -> Counter:
            return Counter(f"glassgram_{name}", about, labels, registry=registry)

        self._requests = counter("requests", "Requests to /predict.", "status")
        self._documents = counter("documents", "Documents decided.")
        self._predictions = counter("predictions", "Predictions of each class.", "label")
        self._reviews = counter("reviews", "Documents flagged for review.", "cause")
        self._seconds = Histogram(
            "glassgram_request_seconds", "Time to answer.", buckets=_SECONDS, registry=registry
        )

    def count_refusal(self, status: int) -> None:
        self._requests.labels(status).inc()

    def count_results(self, results: list[dict[str, Any]], seconds: float) -> None:
        self._requests.labels(200).inc()
        self._seconds.observe(seconds)
        self._documents.inc(len(results))
        predictions = (result["prediction"] for result in results)
        labels = [one for own in predictions for one in (own if type(own) is list else [own])]
        causes = [result["review"] for result in results]
        for counter, values in (self._predictions, labels), (self._reviews, causes):
            for value, count in Tally(values).items():
                if value is not None:
                    counter.labels(value).inc(count)

    def render(self) -> bytes:
        """With several workers, their totals."""
        if SHARED_FOLDER not in os.environ:
            return generate_latest(self._registry)
        multiprocess.MultiProcessCollector(totals := CollectorRegistry())
        return generate_latest(totals)
