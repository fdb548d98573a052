"""Times scikit-learn's SAG or SAGA on each task, a line of JSON, and prints its steps per second."""

import json
import sys
import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

warnings.simplefilter("ignore", ConvergenceWarning)

for line in sys.stdin:
    task = json.loads(line)
    y = np.array(task["Targets"])
    x = np.array(task["Values"]).reshape(len(y), -1)
    # One long fit, so that checking the input costs next to nothing.
    options = dict(solver=task["Method"], fit_intercept=False, tol=0, max_iter=task["Passes"], random_state=1)
    penalty = len(y) * task["L2"]
    if task["Loss"] == "logistic":
        model = LogisticRegression(C=1 / penalty, **options)
    else:
        model = Ridge(alpha=penalty, **options)
    start = time.perf_counter()
    model.fit(x, y)
    print(len(y) * int(model.n_iter_[0]) / (time.perf_counter() - start), flush=True)
