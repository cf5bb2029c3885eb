"""Checkpoint to ONNX, with a parity check."""

import dat_bridge  # noqa: F401  Turns ONNX Runtime telemetry off before anything can import it.
