"""Fetching the makers' model, once the user has asked for it."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from ..core.progress import Job
from .settings import MODEL_ADDRESS, TrackingError

MODEL_SHA256 = "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"
_BYTES = 9_398_198
_TIMEOUT = 15  # seconds


def download_model(path: Path) -> Job[None]:
    """The file appears only once it is whole and is the one expected."""
    data, by_hand = bytearray(), f"Try again, or save {MODEL_ADDRESS} with a browser and pick it as the model."
    try:
        with urlopen(MODEL_ADDRESS, timeout=_TIMEOUT) as reply:
            while len(data) <= 2 * _BYTES and (piece := reply.read1(1 << 16)):
                data += piece
                yield min(len(data) / _BYTES, 1)
    except (OSError, HTTPException) as error:
        raise TrackingError(f"The model could not be downloaded ({error}). {by_hand}") from error
    if hashlib.sha256(data).hexdigest() != MODEL_SHA256:
        raise TrackingError(f"What was downloaded is not the expected model. {by_hand}")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_bytes(data)
    draft.replace(path)
