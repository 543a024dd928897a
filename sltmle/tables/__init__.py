"""Tables of data: reading a CSV, and turning columns into a matrix of numbers."""
