package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/certify"
	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/usage"
)

func init() { subcommands = append(subcommands, certifyCommand) }

type certifyFlags struct {
	method, assume, lmi      string
	n, m, l, alpha, momentum float64
	system, verify, out      string
	tune, force, json        bool
}

func certifyCommand() *cobra.Command {
	var f certifyFlags
	cmd := &cobra.Command{
		Use:   "certify",
		Short: "Prove a method's convergence rate with a linear matrix inequality",
		Long: `Find the least ρ² for which a linear matrix inequality (LMI) proves
E‖x_k − x*‖² ≤ C·ρ^(2k) on every m-strongly convex mean of n L-smooth functions f_i.
Each certificate is checked in exact arithmetic. Where there is none, the method
may still converge.`,
		Example: `  mcsgd certify --method saga --n 1000 --m 1 --L 100 --alpha 0.003
  mcsgd certify --method sag --n 1e6 --m 0.01 --L 1       # finds the best step
  mcsgd certify --method nesterov --m 1 --L 10 --alpha 0.1 --out proof.json
  mcsgd certify --verify proof.json
  mcsgd certify --system examples/delayed-gradient.json`,
		Args: asUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.method, "method", "", "sgd, saga, sag, finito, miso, sdca, gd, nesterov or heavy-ball")
	flags.Float64Var(&f.n, "n", 0, "number of functions f_i, such as 500 or 1e6")
	flags.Float64Var(&f.m, "m", 0, "strong convexity of their mean; for sdca, the weight of the regulariser")
	flags.Float64Var(&f.l, "L", 0, "smoothness of each f_i")
	flags.Float64Var(&f.alpha, "alpha", 0, "step size (default: the one with the best certified rate)")
	flags.Float64Var(&f.momentum, "momentum", 0, "for nesterov and heavy-ball (default: the usual one for m and L)")
	flags.StringVar(&f.assume, "assume", string(certify.Convex), "what each f_i is: strongly-convex, convex or smooth")
	flags.StringVar(&f.lmi, "lmi", string(certify.BestLMI), "best, static, diagonal, function-value or off-by-one")
	flags.BoolVar(&f.tune, "tune", false, "with --alpha, also find the best and the largest certified step")
	flags.StringVar(&f.system, "system", "", "certify the jump system in this JSON `file` instead of a method")
	flags.StringVar(&f.verify, "verify", "", "check the certificate saved in this `file`")
	flags.StringVar(&f.out, "out", "", "save the certificate to this `file`")
	flags.BoolVar(&f.force, "force", false, "let --out replace a different file")
	flags.BoolVar(&f.json, "json", false, "print one JSON object instead of the table")
	return cmd
}

func (f certifyFlags) run(cmd *cobra.Command) error {
	for name, path := range map[string]string{"system": f.system, "verify": f.verify, "out": f.out} {
		if cmd.Flags().Changed(name) && path == "" {
			return usage.Errorf("--%s is empty; give a file name", name)
		}
	}
	report, err := f.report(cmd.Flags())
	if err != nil {
		return err
	}
	if f.out != "" && report.Certificate != nil {
		if err := report.Certificate.Save(f.out, f.force); err != nil {
			return err
		}
	}

	write := output.WriteCertifyTable
	if f.json {
		write = output.WriteCertifyJSON
	}
	if err := write(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	if f.out != "" && report.Certificate == nil {
		return fmt.Errorf("there is no certificate to save, so %s was not written", f.out)
	}
	return nil
}

func (f certifyFlags) report(flags *pflag.FlagSet) (certify.Report, error) {
	switch {
	case f.verify != "":
		if err := certifyAllowOnly(flags, "verify", "json"); err != nil {
			return certify.Report{}, err
		}
		certificate, err := certify.Load(f.verify)
		if err != nil {
			return certify.Report{}, err
		}
		return certificate.Report(), nil
	case f.system != "":
		if err := certifyAllowOnly(flags, "system", "json", "out", "force"); err != nil {
			return certify.Report{}, err
		}
		system, err := certify.ReadSystem(f.system)
		if err != nil {
			return certify.Report{}, err
		}
		return system.Report()
	}

	p, err := f.problem(flags)
	if err != nil {
		return certify.Report{}, err
	}
	lmi := certify.LMI(certifyName(f.lmi))
	if flags.Changed("alpha") {
		return certify.Analyse(p, lmi, f.tune)
	}
	return certify.AnalyseBestStep(p, lmi)
}

func (f certifyFlags) problem(flags *pflag.FlagSet) (certify.Problem, error) {
	p := certify.Problem{
		Method: certify.Method(certifyName(f.method)), Assumption: certify.Assumption(certifyName(f.assume)),
		M: f.m, L: f.l, Alpha: f.alpha, Momentum: f.momentum,
	}
	required := []string{"method"}
	if slices.Contains(certify.Methods(), p.Method) {
		required = append(required, "m", "L")
		if !p.Method.Deterministic() && p.Method != certify.SGD {
			required = append(required, "n")
		}
	}
	for _, name := range required {
		if !flags.Changed(name) {
			return p, usage.Errorf("--%s is missing; for example: mcsgd certify --method saga --n 1000 --m 1 --L 100", name)
		}
	}

	if flags.Changed("n") && (f.n != math.Trunc(f.n) || f.n < 1 || f.n > certify.MaxN) {
		return p, usage.Errorf("--n must be a whole number from 2 to %g, not %g", float64(certify.MaxN), f.n)
	}
	if !p.Method.Deterministic() {
		p.N = int64(f.n)
	} else if !flags.Changed("assume") {
		p.Assumption = ""
	}
	if !flags.Changed("momentum") {
		p.Momentum = p.UsualMomentum()
	}
	return p, nil
}

// certifyName accepts names as papers and programs spell them: SAGA, heavy_ball.
func certifyName(typed string) string { return strings.ReplaceAll(strings.ToLower(typed), "_", "-") }

// certifyAllowOnly refuses the flags that a mode would otherwise ignore.
func certifyAllowOnly(flags *pflag.FlagSet, mode string, others ...string) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if flag.Name != mode && !slices.Contains(others, flag.Name) {
			err = usage.Errorf("--%s does not go with --%s, whose file states the whole problem; leave it out", flag.Name, mode)
		}
	})
	return err
}
