"""MediaPipe's Pose Landmarker."""

import sys
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np

from ..settings import TrackingError

_SURE = 0.7  # at MediaPipe's own 0.5, the foot of a table passes for a person


class Landmarker:
    def __init__(self, model: Path) -> None:
        # MediaPipe imports these for plots and microphones. Without them it starts sooner, and the zip is smaller.
        sys.modules.update({name: ModuleType(name) for name in ("matplotlib", "matplotlib.pyplot", "sounddevice")})
        import mediapipe

        vision, self._library, self._stamp = mediapipe.tasks.vision, mediapipe, -1
        options = vision.PoseLandmarkerOptions(
            mediapipe.tasks.BaseOptions(model_asset_buffer=model.read_bytes()),
            running_mode=vision.RunningMode.VIDEO,
            min_pose_detection_confidence=_SURE,
        )
        try:
            self._task = vision.PoseLandmarker.create_from_options(options)
        except (RuntimeError, ValueError, FileNotFoundError) as error:
            raise TrackingError(
                f"{model.name} is damaged, or is not a Pose Landmarker model. "
                "Choose pose_landmarker_full.task, or its lite or heavy kind."
            ) from error

    def find(self, picture: np.ndarray, seconds: float) -> np.ndarray | None:
        self._stamp = max(round(1000 * seconds), self._stamp + 1)
        image = self._library.Image(self._library.ImageFormat.SRGB, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
        found = self._task.detect_for_video(image, self._stamp)
        if not found.pose_landmarks:
            return None
        pairs = zip(found.pose_world_landmarks[0], found.pose_landmarks[0], strict=True)
        return np.array([(body.x, body.z, -body.y, flat.x, flat.y, flat.visibility) for body, flat in pairs])
