"""Compares contenders on a machine whose speed changes by a fifth for seconds at a time."""

import statistics


def typical(samples: dict[str, list[float]]) -> dict[str, float]:
    """Each contender's median share of its round's total, times the median total."""
    totals = [sum(figures) for figures in zip(*samples.values())]
    return {
        name: statistics.median(totals)
        * statistics.median(figure / (total or 1) for figure, total in zip(figures, totals))
        for name, figures in samples.items()
    }
