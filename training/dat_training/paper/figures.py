"""The loss curves, and Figures 8 and 9. Bands and whiskers span the seeds."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dat_training.adversaries.adversary import BLIND_CONFUSION_LOSS, BLIND_DISCRIMINATOR_LOSS
from dat_training.evaluation.metrics import Floats
from dat_training.paper.drawing import add_legend, color_of, new_figure
from dat_training.paper.measures import ROLES, TRANSPOSITIONS
from dat_training.paper.results import HUMANS, Results

_CURVE_POINTS = 40


def loss_curves(results: Results) -> Figure:
    figure = new_figure(11, 3.6)
    panels = (
        ("reconstruction", "Eq 1: reconstruction", None),
        ("discriminator", "Eq 2: discriminator", BLIND_DISCRIMINATOR_LOSS),
        ("confusion", "Eq 3: confusion", BLIND_CONFUSION_LOSS),
    )
    for axes, (loss, title, blind) in zip(figure.subplots(1, 3), panels, strict=True):
        for name, result in results.items():
            for seed, log in enumerate(result.logs):
                points = np.array([(row["step"], row[loss]) for row in log if loss in row])
                if len(points):
                    parts = np.array_split(points, min(len(points), _CURVE_POINTS))
                    steps, losses = np.array([part.mean(axis=0) for part in parts]).T
                    axes.plot(steps, losses, color=color_of(name), lw=1.2, label="_" * seed + name)
        if blind:
            axes.axhline(blind, color="black", ls="--", lw=1, label=f"blind R, {blind:.3f}")
            # The first steps lie far off, and would flatten the rest.
            axes.set_ylim(0.88 * blind, 1.22 * blind)
            axes.legend(handles=axes.lines[-1:], frameon=False)
        axes.set(title=title, xlabel="steps of Eq 1")
    figure.axes[0].set_ylabel("nats")
    add_legend(figure, figure.axes[0])
    return figure


def invariance_figure(results: Results) -> Figure:
    models = {name: result for name, result in results.items() if name != HUMANS}
    figure = new_figure(12, 4)
    plain, centred, checks = figure.subplots(1, 3, width_ratios=(3, 3, 3.4))
    panels = (
        (plain, "cosines", "Cosine of z_x"),
        (centred, "centred", "The same, less the mean z_x"),
    )
    for axes, measure, title in panels:
        for name, result in models.items():
            seeds, color = result[measure], color_of(name)
            line = "o-" if result.logs else "s:"
            axes.plot(TRANSPOSITIONS, seeds.mean(axis=0), line, color=color, ms=4, label=name)
            axes.fill_between(
                TRANSPOSITIONS, seeds.min(axis=0), seeds.max(axis=0), color=color, alpha=0.2, lw=0
            )
        axes.axhline(0, color="black", lw=0.5)
        axes.set(title=title, xlabel="transposition, semitones", xticks=TRANSPOSITIONS)
    plain.sharey(centred)
    centred.autoscale()
    labels = {
        "unrelated": "cosine of\nunrelated songs",
        "key_probe": "keys read by\na linear probe",
        "reconstruction": "chords\nreconstructed",
    }
    _bars(checks, models, labels)
    checks.set(title="What a high cosine can hide")
    checks.set_ylim(top=1)
    add_legend(figure, plain)
    return figure


def harmony_figure(results: Results) -> Figure:
    figure = new_figure(12, 6.4)
    panels = figure.subplot_mosaic([["histogram"] * 2, ["fit", "style"]], width_ratios=(1, 3.4))
    shares = {name: 100 * result["histogram"] for name, result in results.items()}
    grouped_bars(panels["histogram"], shares, ROLES)
    panels["histogram"].set(
        title="The melody's place in the chord, with another song's z_x", ylabel="% of the melody"
    )
    _bars(panels["fit"], results, {"fit": "note-in-chord ratio"})
    panels["fit"].set(title="Fit", ylim=(0, 1))
    style = {"degrees": "roots on the style's degrees"}
    style |= {trait: f"{trait}, rank correlation" for trait in ("motion", "color", "shade")}
    _bars(panels["style"], results, style)
    panels["style"].set(title="How much of the style survives (the humans' own chords are chance)")
    panels["style"].set_ylim(top=1)
    add_legend(figure, panels["histogram"])
    return figure


def _bars(axes: Axes, results: Results, labels: dict[str, str]) -> None:
    heights = {
        name: np.stack([result[measure] for measure in labels], axis=1)
        for name, result in results.items()
    }
    grouped_bars(axes, heights, tuple(labels.values()))


def grouped_bars(axes: Axes, heights: dict[str, Floats], labels: tuple[str, ...]) -> None:
    """Each model's rows, (R, groups), give its bars their mean, and whiskers their range."""
    width = 0.84 / len(heights)
    for number, (name, rows) in enumerate(heights.items()):
        places = np.arange(len(labels)) + width * (number - (len(heights) - 1) / 2)
        axes.bar(places, rows.mean(axis=0), width, color=color_of(name), label=name)
        axes.vlines(places, rows.min(axis=0), rows.max(axis=0), color="black", lw=0.8)
    axes.axhline(0, color="black", lw=0.5)
    axes.set_xticks(range(len(labels)), labels)
