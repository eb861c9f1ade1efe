"""This module says which file holds a drift spec's baseline, so that no two specs share one by accident."""

from pathlib import Path

from oloproof_compiler.session import Session
from oloproof_schema.drift.spec import DriftSpec

_USUAL_SPEC = "drift.yaml"


def baseline_path(path: Path, spec: DriftSpec) -> Path:
    usual = path.parent / spec.baseline
    if "baseline" in spec.model_fields_set or path.name == _USUAL_SPEC:
        return usual
    own = usual.with_name(f"{path.name}.json")
    # A folder's only drift spec may have recorded its answers under the usual name.
    return usual if usual.exists() and not own.exists() and not _has_rival(path) else own


def _has_rival(path: Path) -> bool:
    """Whether another spec beside it names no baseline either."""
    others = (other for other in path.parent.iterdir() if other.suffix in (".yaml", ".yml") and other != path)
    documents = (Session(path.parent).load(other) for other in others)
    return any(document and document.get("probes") and not document.get("baseline") for document in documents)
