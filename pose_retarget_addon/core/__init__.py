"""The vocabulary that every other package shares: metres, seconds, Z up, quaternions wxyz."""
