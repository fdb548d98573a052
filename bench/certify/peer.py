"""The reduced LMI in cvxpy, bisected as mcsgd does it. Tasks on stdin have L = 1 and convex f_i.

The gap is a Parameter, so each problem is compiled once. Building and compiling
it are left out of the time, and nothing is rechecked.
"""

import json
import sys
import time
import warnings

import cvxpy as cp
import numpy as np

warnings.simplefilter("ignore")  # Clarabel calls thin feasible sets inaccurate


def product(a, b):
    return (np.outer(a, b) + np.outer(b, a)) / 2


def build(task):
    method, n, m, alpha = task["method"], task["n"], task["m"], task["alpha"]
    filtered = task["lmi"] == "off-by-one"
    tables = {"finito": 2, "nesterov": 0}.get(method, 1)
    shared = {"finito": 0, "sdca": 0, "nesterov": 2}.get(method, 1)
    z = np.eye(2 * tables + shared + filtered + 2)
    spread, state, w_mean = z[:tables], z[tables + 1 : -1], z[-1]
    mean, s = state[:tables], state[tables:]
    row, w = spread + mean, z[tables] + w_mean

    if method in ("saga", "sag"):
        news = w - row[0]
        x, changes, moves = s[0], [news], [-alpha * (news / (n if method == "sag" else 1) + mean[0])]
    elif method == "finito":
        x = mean[1] - alpha * n * mean[0]
        changes, moves = [w - row[0], x - row[1]], []
    elif method == "sdca":
        x, changes, moves = mean[0] / m, [-alpha * m * n * (w + row[0])], []
    else:
        move = task["momentum"] * s[1] - alpha * w_mean
        x, changes, moves = s[0] + task["momentum"] * s[1], [], [move, move - s[1]]
    if filtered:
        moves.append(w_mean - x - s[-1])
    moves = np.array([change / n for change in changes] + moves)

    gap, margin = cp.Parameter(), cp.Variable()
    p = cp.Variable((len(state),) * 2, symmetric=True)
    weights = cp.Variable(1 + (n > 1) + filtered)
    v = w_mean - (0 if method == "sdca" else m) * x
    form = gap * (state.T @ p @ state) + 2 * state.T @ p @ moves + moves.T @ p @ moves
    form += weights[0] * 2 * product(x - w_mean, v)
    if filtered:
        form += weights[-1] * 2 * product(x - w_mean + s[-1], v) - gap * weights[-1] * 2 * product(s[-1], v)
    blocks = [p]
    if tables:
        d, pd = np.array(changes), cp.Variable((tables, tables), symmetric=True)
        form += gap * (spread.T @ pd @ spread) + 2 / n * spread.T @ pd @ d + (n - 1) / n**2 * d.T @ pd @ d
        form += weights[1] * 2 * (product(x - w_mean, w_mean) - product(z[tables], z[tables]))
        blocks += [pd, -form[: tables + 1, : tables + 1]]
    blocks.append(-form[tables + 1 :, tables + 1 :])

    constraints = [block >> margin * np.eye(block.shape[0]) for block in blocks]  # on the symmetric part
    constraints += [weights >= margin, sum(map(cp.trace, blocks)) + cp.sum(weights) == 1]
    problem = cp.Problem(cp.Maximize(margin), constraints)

    def feasible(value):
        gap.value = value
        try:
            problem.solve(solver=cp.CLARABEL, enforce_dpp=True)
        except cp.SolverError:
            return False
        return margin.value is not None and margin.value > 0

    return feasible


def bisect(feasible):
    low, high, best = 1e-18, 1.0, 0.0
    feasible(low)  # mcsgd would stop on a failure here; Clarabel gets the benefit of the doubt
    while low < (middle := float(f"{(low * high) ** 0.5:.6e}")) < high:
        if feasible(middle):
            low = best = middle
        else:
            high = middle
    return best


def measure(task):
    feasible = build(task)
    feasible(0.5)
    seconds = []
    for _ in range(task["repeats"]):
        start = time.perf_counter()
        gap = bisect(feasible)
        seconds.append(time.perf_counter() - start)
    return {"seconds": seconds, "gap": gap}


json.dump([measure(task) for task in json.load(sys.stdin)], sys.stdout)
