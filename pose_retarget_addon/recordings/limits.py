"""How much a file may hold. The manual states each of these."""

from ..core.errors import RecordingError

MAX_FILE_BYTES = 2 * 1024**3
MAX_UNPACKED_BYTES = 2 * 1024**3
MAX_NESTING = 32
MAX_JOINTS = 1_000
MAX_SECONDS = 24 * 3600


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise RecordingError(
            f"It unpacks to {size / 1024**3:.1f} GB, past the limit of {MAX_UNPACKED_BYTES // 1024**3} GB. "
            "Split it into shorter takes."
        )


def check_joints(count: int) -> None:
    if count > MAX_JOINTS:
        raise RecordingError(f"It has {count:,} joints, past the limit of {MAX_JOINTS:,}. Export the body alone.")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise RecordingError(f"It is nested more than {MAX_NESTING} deep. Save the joints in a flatter form.")
