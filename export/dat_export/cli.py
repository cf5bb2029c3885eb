"""dat-export"""

from argparse import ArgumentParser
from pathlib import Path

from dat_bridge.errors import UserError
from dat_training.commands import needing_train_extra


def main() -> None:
    parser = ArgumentParser(
        prog="dat-export", description="Turn a checkpoint into a model that --model can play."
    )
    parser.add_argument("--onnx", action="store_true", help="export to ONNX, the one format")
    parser.add_argument(
        "source", nargs="?", type=Path, metavar="RUN|CHECKPOINT", help="default: the latest run"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="MODEL.onnx", help="default: model.onnx in the run"
    )
    flags = parser.parse_args()
    with needing_train_extra():
        from dat_export.export import export_onnx
        from dat_training.checkpoint import checkpoint_file, latest_run, load_checkpoint

        source = checkpoint_file(flags.source or latest_run())
        checkpoint = load_checkpoint(source)
        output = flags.output or source.with_name("model.onnx")
        if output.is_dir() or (output.exists() and output.samefile(source)):
            raise UserError(f"cannot write the model over {output}; name a new file with -o")
        difference = export_onnx(checkpoint, output)
        print(f"Wrote {output} from step {checkpoint.best_step} of {source}.")
        print(f"ONNX Runtime and torch differ by at most {difference:.1e} over a whole song.")
