"""The tracker's process. Nothing else imports OpenCV, MediaPipe or ONNX Runtime."""
