"""Joints from a video or a webcam. The networks run in a child process, whose code is in `child/`."""
