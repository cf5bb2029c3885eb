"""The model file's format: one ONNX graph for a pulse of play, and the rest in its metadata."""

FORMAT_VERSION = 1
FUTURE_PULSES = 8
# The bound on each dimension of a z_x that a user sends or stores.
MAX_Z = 100.0

STEP_INPUTS = (
    "heard",
    "future",
    "onsets",
    "context",
    "sounding",
    "recall",
    "z",
    "noise",
    "debts",
    "state",
)
STEP_OUTPUTS = ("chords", "coming", "keys", "next_state")
ENCODER_INPUTS = ("melody", "chords", "places", "phrases")

# JSON: format, fingerprint, chords, listen_modes, z_dims, state_size, presets, axes, training.
DESCRIPTION_KEY = "dat.description"
# A second ONNX graph in base64, so that it costs nothing until a style is encoded.
ENCODER_KEY = "dat.encoder"
