"""Joints from a video or a webcam.

`child/` is a program that runs in a process of its own, and alone imports OpenCV, MediaPipe and ONNX Runtime.
"""
