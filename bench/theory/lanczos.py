"""Time α_a of the float64 rows in a file: lanczos.py FILE COLUMNS METHOD.

Prints the seconds, from rows in memory to the answer, and α_a.
"""

import sys
import time

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.sparse.linalg import LinearOperator, eigsh


def arpack(apply, start):
    operator = LinearOperator((start.size, start.size), apply, dtype=float)
    return eigsh(operator, k=1, which="LA", v0=start, tol=1e-6)[0][0]


def lanczos(apply, start):
    """Stops by the rule that mcsgd uses, and so spends no step on a restart."""
    basis, diagonal, beside = [start / np.linalg.norm(start)], [], []
    while True:
        image = apply(basis[-1])
        diagonal.append(image @ basis[-1])
        for vector in basis:
            image -= (image @ vector) * vector
        values, vectors = eigh_tridiagonal(np.array(diagonal), np.array(beside))
        beside.append(np.linalg.norm(image))
        residual = abs(beside[-1] * vectors[-1, -1]) / values[-1]
        gap = 1 - values[-min(2, len(values))] / values[-1]
        if residual <= 1e-6 and residual**2 <= 1e-12 * gap:
            return values[-1]
        basis.append(image / beside[-1])


def threshold(x, top_eigenvalue):
    n, d = x.shape
    h, basis = np.linalg.eigh(x.T @ x / n)
    x = x @ basis
    root = np.sqrt(h[:, None] + h)

    def apply(y):
        forms = np.einsum("ij,ij->i", x @ (y.reshape(d, d) / root), x)
        return ((x.T * forms) @ x / (n * root)).ravel()

    return 1 / top_eigenvalue(apply, np.diag(np.sqrt(h)).ravel())


rows = np.fromfile(sys.argv[1], "<f8").reshape(-1, int(sys.argv[2]))
began = time.perf_counter()
alpha = threshold(rows, {"eigsh": arpack, "lanczos": lanczos}[sys.argv[3]])
print(time.perf_counter() - began, alpha)
