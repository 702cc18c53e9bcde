"""Drive any humanoid rig from 3D joint positions. Scripts use `api`."""
