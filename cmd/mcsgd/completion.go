package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/certify"
	"github.com/mcsgd/mcsgd/experiment"
	"github.com/mcsgd/mcsgd/finitesum"
	"github.com/mcsgd/mcsgd/kernel"
	"github.com/mcsgd/mcsgd/linear"
	"github.com/mcsgd/mcsgd/output/plot"
	"github.com/mcsgd/mcsgd/problem"
)

// describeProgram gives the root its --version, and all commands their shell completions.
func describeProgram(root *cobra.Command) {
	root.Version = version()
	root.Flags().Bool("version", false, "print the version") // without cobra's -v, which reads as verbose
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if complete := flagCompletion(cmd.Name(), flag); complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // fails only if the flag has its own
			}
		})
		switch {
		case cmd.ValidArgsFunction != nil:
		case strings.Contains(cmd.Use, "FILE") || strings.Contains(cmd.Use, "SHARD"):
			cmd.ValidArgsFunction = extensions("arrow")
		default:
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}

// flagCompletion returns nil for a flag that names any file, which shells complete by themselves.
func flagCompletion(command string, flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "spectrum":
		// The shell offers files once no name matches.
		return cobra.FixedCompletions([]string{"geometric", "power", "flat"}, cobra.ShellCompDirectiveDefault)
	case "init":
		return oneOf(problem.Isotropic, problem.Top, problem.Ones)
	case "estimator":
		return oneOf(experiment.Population, experiment.Plain)
	case "precision":
		return oneOf(linear.F64, linear.F32)
	case "kernel":
		return oneOf(kernel.Auto, kernel.AVX512, kernel.AVX2, kernel.Generic)
	case "method":
		if command == "certify" {
			return oneOf(certify.Methods()...)
		}
		return oneOf(finitesum.Methods()...)
	case "loss":
		return oneOf(finitesum.Squared, finitesum.Logistic)
	case "table":
		return oneOf(finitesum.Gradients, finitesum.Scalars)
	case "assume":
		return oneOf(certify.StronglyConvex, certify.Convex, certify.Smooth)
	case "lmi":
		return oneOf(certify.BestLMI, certify.Static, certify.Diagonal, certify.FunctionValue, certify.OffByOne)
	case "kind":
		var kinds []string
		for _, d := range plot.Kinds() {
			kinds = append(kinds, cobra.CompletionWithDesc(string(d.Kind), d.Shows))
		}
		return oneOf(kinds...)
	}
	if flag.Name == "plot" || flag.Name == "out" && (command == "plot" || command == "figures") {
		return extensions("png", "svg", "pdf")
	}
	if placeholder, _ := pflag.UnquoteUsage(flag); flag.Value.Type() == "string" || strings.EqualFold(placeholder, "file") {
		return nil
	}
	return cobra.NoFileCompletions
}

func oneOf[T ~string](values ...T) cobra.CompletionFunc {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}

func extensions(names ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveFilterFileExt)
}
