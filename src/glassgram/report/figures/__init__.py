"""Functions that draw computed results. Each returns a Matplotlib `Figure`, without pyplot."""

from glassgram.report.figures.regions import local_weights_figure, region_scores_figure
from glassgram.report.figures.relevance import deletion_figure, document_map_figure
from glassgram.report.figures.tuning import complexity_figure, l1_path_figure

__all__ = [
    "complexity_figure",
    "deletion_figure",
    "document_map_figure",
    "l1_path_figure",
    "local_weights_figure",
    "region_scores_figure",
]
