"""Whether a fine-tuned model should replace the served one."""

import math
from pathlib import Path
from typing import Any

from monai_dental.bundle.models import load_model
from monai_dental.tasks import Task
from monai_dental.tasks.scoring import Performance


def objection(before: Performance, after: Performance, gross: float) -> str | None:
    """Why the new model must not be served, if there is a reason."""
    if after.refused > before.refused:
        return "it refuses held-out images that the served model accepts"
    if unlearnt := [id_ for id_, error in after.added.items() if not error < gross]:
        return f"it has not learnt {', '.join(unlearnt)}; label more images, or train for more epochs"
    if not after.error < before.error * (1.05 if after.added else 1):  # New points are worth a little noise.
        return "it is no better on the held-out labels"
    # On labels that follow no rule, a model gains a little by always giving their average.
    if after.error > gross and after.error > 0.7 * before.error:
        return "it is still far from the held-out labels; check that they are right"
    return None


def judge(task: Task, old: Path, new: Path, datalist: dict[str, Any], device: str) -> dict[str, Any]:
    """Score both bundles on the held-out labels, and report."""
    cases, scoring = datalist["validation"], task.scoring
    models = [load_model(task.name, bundle, device) for bundle in (old, new)]
    before, after = (scoring.performance(model, cases, served=models[0]) for model in models)
    figures = scoring.headline(before.error), scoring.headline(after.error)
    reason = objection(before, after, scoring.gross)
    verdict = f"The new model is not served: {reason}." if reason else "The new model is served."
    added = f" It adds {', '.join(after.added)}." if after.added and not reason else ""
    to_fix = f" {scoring.marks} went from {before.to_fix:.1f} to {after.to_fix:.1f}."
    return {
        "served": reason is None,
        "summary": f"{scoring.change.format(*figures)} on {len(cases)} held-out images.{to_fix} {verdict}{added}",
        "metric": scoring.metric,
        **{
            name: round(value, 4) if math.isfinite(value) else None
            for name, value in zip(("before", "after"), figures, strict=True)
        },
        "added_landmarks_mm": after.added,
        "trained_on": len(datalist["training"]),
        "held_out": len(cases),
    }
