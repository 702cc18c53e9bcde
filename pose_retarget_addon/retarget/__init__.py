"""From a rig and a take to bone rotations: mapping, binding and solving."""
