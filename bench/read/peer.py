"""Prints the median seconds that pandas takes to read a CSV file into an array."""
import statistics
import sys
import time

import pandas

path, repeats = sys.argv[1], int(sys.argv[2])
seconds = []
for _ in range(repeats):
    start = time.perf_counter()
    values = pandas.read_csv(path).to_numpy(dtype=float)
    seconds.append(time.perf_counter() - start)
print(statistics.median(seconds), values.size, abs(values).sum())
