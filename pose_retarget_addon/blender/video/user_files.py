"""What belongs to the user and not to a .blend: the downloaded model, and consent, which nobody's file may give."""

from functools import cache
from pathlib import Path

from ..live import recovery


def model_path() -> Path:
    return recovery.folder().with_name("video") / "pose_landmarker_full.task"


def _consent_path() -> Path:
    return model_path().with_name("mediapipe-consent-1")  # a notice that says more will need a new number


@cache
def has_model() -> bool:
    return model_path().is_file()


@cache
def has_consent() -> bool:
    return _consent_path().is_file()


def set_consent(given: bool) -> None:
    has_consent.cache_clear()
    if given:
        _consent_path().parent.mkdir(parents=True, exist_ok=True)
        _consent_path().touch()
    else:
        _consent_path().unlink(missing_ok=True)
