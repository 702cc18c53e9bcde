"""Make a Pose Landmarker model for the tests: `unshare -n python make_model.py OUTPUT.task`.

It needs MediaPipe 0.10.21, the last release whose wheel holds the two pose networks. `.ci/install-camera` runs it.
"""

import sys
from pathlib import Path

import mediapipe
from mediapipe.tasks.python.metadata.metadata_writers import metadata_writer, model_asset_bundle_utils

MODULES = Path(mediapipe.__file__).parent / "modules"


def described(network, mean, spread, outputs):
    """The network, with the note from which MediaPipe learns how to scale its pixels."""
    writer = metadata_writer.MetadataWriter.create(bytearray((MODULES / network).read_bytes()))
    writer.add_general_info(Path(network).stem).add_image_input([mean], [spread])
    for number in range(outputs):
        writer.add_feature_output(f"output {number}")
    return bytes(writer.populate()[0])


if __name__ == "__main__":
    networks = {
        "pose_detector.tflite": described("pose_detection/pose_detection.tflite", 127.5, 127.5, 2),
        "pose_landmarks_detector.tflite": described("pose_landmark/pose_landmark_full.tflite", 0.0, 255.0, 5),
    }
    model_asset_bundle_utils.create_model_asset_bundle(networks, sys.argv[1])
