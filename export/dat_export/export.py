"""Checkpoint in, model file out."""

import tempfile
from pathlib import Path

from dat_bridge.atomic import write_atomically
from dat_bridge.model.session import Model
from dat_export.graphs import model_file
from dat_export.parity import check_parity
from dat_training.checkpoint import Checkpoint


def export_onnx(checkpoint: Checkpoint, output: Path) -> float:
    """Write `output` only if it plays as the checkpoint does. Returns the largest difference."""
    content = model_file(checkpoint)
    with tempfile.TemporaryDirectory() as folder:
        candidate = Path(folder, output.name)
        candidate.write_bytes(content)
        difference = check_parity(checkpoint.backbone(), Model(candidate))
    write_atomically(output, content)
    return difference
