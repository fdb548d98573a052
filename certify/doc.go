// Package certify proves convergence rates of first-order methods with linear
// matrix inequalities (LMIs), after Hu, Seiler and Rantzer (arXiv 1706.08141)
// and Lessard, Recht and Packard (arXiv 1408.3595).
//
// A Certificate is a Lyapunov function which shows that
//
//	E‖x_k − x*‖² ≤ C·ρ^(2k)
//
// on every objective in the class that a Problem describes. The package carries
// the gap ε = 1 − ρ² and never ρ², which loses the digits of a slow rate.
//
// Certificates are searched for in float64 and accepted only after a check in
// exact rational arithmetic, where each float64 stands for its exact value.
// Rounding can therefore cost a certificate, but cannot produce a false one.
// That none is found says nothing about whether the method converges.
package certify
