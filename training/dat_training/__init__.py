"""Corpora, networks, adversaries, the training loop and evaluation."""

import dat_bridge  # noqa: F401  Turns ONNX Runtime telemetry off before anything can import it.
