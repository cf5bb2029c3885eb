"""All that a musician runs: the engine, its model and its edges."""

import os

# ONNX Runtime reads this once, at import, and otherwise uploads usage data.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
