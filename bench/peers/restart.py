"""Random walk with restart by power iteration, on SciPy matrices."""

from typing import Any

RESTART_PROBABILITY = 0.15


def run_power_iteration(transitions: Any, start_distribution: Any) -> Any:
    scores, l1_change = start_distribution, 1.0
    while l1_change >= 1e-8:
        next_scores = RESTART_PROBABILITY * start_distribution + (1 - RESTART_PROBABILITY) * (
            transitions @ scores
        )
        scores, l1_change = next_scores, abs(next_scores - scores).sum(axis=0).max()
    return scores
