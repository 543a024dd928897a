"""The record of a study on disk, and the lock that keeps two runs apart."""
