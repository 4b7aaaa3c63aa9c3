"""The report on a plant model, and the plots that the demo and the benchmarks share with it."""

from collections.abc import Mapping

import numpy as np

from faultscout.plant import summary
from faultscout.plant.readings import TestRows, knows_only_health
from faultscout.reports import plant_plots
from faultscout.reports.confusion import confusion_blocks
from faultscout.reports.page import Block, Headline, HtmlTable, Section
from faultscout.reports.plant_advice import fixed_round_blocks, sensor_blocks
from faultscout.reports.plant_events import event_blocks
from faultscout.reports.plots import drawing, embed
from faultscout_base.arrays import Array
from faultscout_base.progress import Progress
from gcdt_core import PlantModel
from gcdt_core.evaluation.inspections import Evaluation

_VARIABLES_LISTED = 15
_FIGURES_IN_HEADLINE = 3
_MEASURING_ON = (
    "From here on, inspections measure on whatever their confidence, for up to ten measurements."
)
_TERMS = {
    "episode": "Rows that belong together, such as one run or one day. They tend to be right or "
    "wrong together, so intervals count episodes and not rows.",
    "95% interval": "Where the figure would probably lie on many more episodes like these.",
    "monitored, measurable": "Given by an installed sensor; fetched by a robot or a person.",
    "trip, alarm": "The watch sends the robot, or says that there is a fault.",
    "recall": "The share of a class's rows that are diagnosed as that class.",
    "Gini impurity": "The model's own doubt: 0 when it is sure of one class.",
    "MDT": "Mixed decision tree: one tree over all variables.",
    "LDT": "Layered decision tree: first the monitored variables, then the measurable ones.",
    "ADT": "Adaptive decision tree: like the LDT, but grown one measurement at a time.",
    "mixture": "A model of how each class's readings are spread, as bell curves (Gaussian) or as "
    "counts (histogram).",
}


def plant_sections(
    model: PlantModel,
    rows: TestRows,
    assessment: summary.Assessment,
    progress: Progress,
) -> list[Section]:
    """The whole report on the model's `assessment` of `rows`."""
    evaluation, figures, replayed = assessment
    progress("drawing", 0, 1)
    steps, confidence = HtmlTable(*summary.step_table(figures)), figures["stop"]["confidence"]
    confusion = confusion_blocks(evaluation.labels, evaluation.confusion())
    classes = HtmlTable(*summary.class_table(figures))
    sections = [Section("Row by row" if replayed else "Summary", summary_blocks(figures))]
    if replayed:
        blocks = event_blocks(replayed, rows.episodes, model.healthy_code)
        sections.insert(0, Section("The watch", [*summary.trained_on_warnings(figures), *blocks]))
    if figures["measurements_used"]:
        by_step: list[Block] = [_MEASURING_ON, step_plot({"": evaluation}), steps, *confusion]
        sections += [
            Section("Classes", [classes]),
            Section("Step by step", by_step),
            Section("Measurements", measurement_blocks(model, evaluation)),
        ]
    else:
        sections.append(Section("Classes", [classes, *confusion]))
    if not knows_only_health(model):  # whose probabilities only rank rows
        sections.append(Section("Confidence", [reliability_plot(figures["reliability"])]))
    if evaluation.measurements.any() and not knows_only_health(model):
        fixed = fixed_round_blocks(model, rows.values, evaluation, rows.history, progress)
        sensors = sensor_blocks(model, rows.values, confidence, rows.history, progress)
        sections += [
            Section("Against a fixed round", fixed),
            Section("Which sensor to install", sensors),
        ]
    terms = Section("Terms", [HtmlTable(("term", "meaning"), list(_TERMS.items()))])
    return [*sections, terms, Section("The model", summary.describe(model).splitlines())]


def summary_blocks(figures: summary.Figures) -> list[Block]:
    header, lines = summary.outcome_table(figures)
    headline = {
        f"{wording} ({interval})": value
        for wording, value, interval, *_ in lines[:_FIGURES_IN_HEADLINE]
    }
    return [
        *summary.trained_on_warnings(figures),
        summary.describe_test(figures),
        Headline(headline),
        HtmlTable(header, lines),
        " ".join(summary.describe_outcome(figures)),
    ]


def step_plot(evaluations: Mapping[str, Evaluation]) -> Block:
    with drawing(columns=2) as (figure, (left, right)):
        plant_plots.draw_accuracy(left, evaluations)
        plant_plots.draw_impurity(right, evaluations)
        return embed(
            figure,
            "Impurity is the model's own doubt: 0 when it is sure. "
            "Its band spans half a standard deviation each way.",
        )


def measurement_blocks(model: PlantModel, evaluation: Evaluation) -> list[Block]:
    shares = evaluation.requests(model.n_features_in_).sum(axis=0)
    with drawing() as (figure, (axes,)):
        plant_plots.draw_requests(axes, evaluation, model.variable_names)
        requests = embed(figure, "What is measured at each step. Inspections that end leave a gap.")
    most_used = np.argsort(-shares, kind="stable")[:_VARIABLES_LISTED].tolist()
    names, site = model.variable_names, model.site_
    listed = [
        (names[column], site.place_name(column) or "", f"{shares[column]:.1%}")
        for column in most_used
        if shares[column]
    ]
    table = HtmlTable(("most measured", "place", "share of inspections"), listed)
    return [requests, table, *time_plots(model, {"": evaluation})]


def time_plots(model: PlantModel, evaluations: Mapping[str, Evaluation]) -> list[Block]:
    """Accuracy over robot time and, where the site has a map, the walks of the last evaluation."""
    with drawing() as (figure, (axes,)):
        plant_plots.draw_over_time(axes, evaluations, "correct")
        plots: list[Block] = [embed(figure, "Robot time is walking and reading.")]
    if model.site_.coordinates is not None and model.site_.has_places:
        with drawing(height=5.5) as (figure, (axes,)):
            plant_plots.draw_paths(axes, list(evaluations.values())[-1], model.site_)
            plots.append(embed(figure, "Darker paths are walked more often."))
    return plots


def reliability_plot(bands: Mapping[str, Array]) -> Block:
    with drawing(columns=2) as (figure, (left, right)):
        plant_plots.draw_reliability(left, right, *bands.values())
        return embed(
            figure,
            "Reliability of every answer given on the way, with classes weighted as in training. "
            "Below the diagonal, the model is surer than it should be.",
        )
