package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcsgd/mcsgd/output"
	"github.com/mcsgd/mcsgd/slurm"
	"github.com/mcsgd/mcsgd/study"
	"github.com/mcsgd/mcsgd/usage"
)

func init() { subcommands = append(subcommands, submitCommand) }

// maxShards is more than any run has groups.
const maxShards = 100_000

type submitFlags struct {
	run                runFlags
	shards, maxRunning count
	dryRun             bool
	// sbatch and simulation hold the flags that are passed on.
	sbatch, simulation pflag.FlagSet
}

func submitCommand() *cobra.Command {
	f := new(submitFlags)
	cmd := &cobra.Command{
		Use:   "submit --shards N [flags] [-- SBATCH-OPTION...]",
		Short: "Run on Slurm, as a job array of shards and a job that merges them",
		Long: `Submit a run to Slurm as a job array of shards and a job that merges them. Shards and logs
go in the folder FILE.shards beside --out, which all nodes must share. A task that nears
its time limit saves its work and requeues itself. The same command again submits only
what is neither finished nor in the queue.

Options after -- go to sbatch as they are, for both jobs.`,
		Example: `  mcsgd submit --shards 100 --trials 1e8 --out run.arrow --time 1:00:00 --cpus-per-task 8
  mcsgd submit --shards 4 --spectrum 1,2 --out run.arrow --dry-run -- --nice=100`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return usage.Errorf("%q is not a flag: put options for sbatch after --", args[0])
			}
			return nil
		},
		RunE: f.submit,
	}
	flags := cmd.Flags()
	flags.SortFlags, f.sbatch.SortFlags = false, false
	flags.Var(&f.shards, "shards", "tasks to cut the run into")
	flags.Var(&f.maxRunning, "max-running", "most tasks to run at once (default: no limit)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the sbatch commands and scripts, and submit nothing")
	for _, option := range [][2]string{
		{"partition", "p"}, {"account", "A"}, {"qos"}, {"time", "t"}, {"cpus-per-task", "c"}, {"mem"}, {"mem-per-cpu"},
		{"constraint", "C"}, {"reservation"}, {"nodelist"}, {"exclude"}, {"job-name", "J"}, {"mail-user"}, {"mail-type"},
	} {
		f.sbatch.StringP(option[0], option[1], "", "passed to sbatch")
	}
	f.run.register(&f.simulation)
	flags.AddFlagSet(&f.sbatch)
	flags.AddFlagSet(&f.simulation)
	return cmd
}

func (f *submitFlags) submit(cmd *cobra.Command, options []string) error {
	run, err := f.describe(options)
	if err != nil {
		return err
	}
	request, err := f.run.request(cmd)
	if err != nil {
		return err
	}
	var submission *slurm.Submission
	outline, err := study.Survey(cmd.Context(), request, run.Shards, func(o study.Outline) (needsPilot bool, err error) {
		if run.Out, err = filepath.Abs(o.Out); err != nil {
			return false, err
		}
		run.Config = o.Config
		submission, err = slurm.Review(run)
		return err == nil && len(submission.Missing) == run.Shards, err
	})
	if err != nil {
		return err
	}
	if outline.Seconds > 0 {
		each := time.Duration(min(outline.Seconds/float64(run.Shards), 1e9)+1) * time.Second
		f.run.notifier(cmd)(fmt.Sprintf("each shard is roughly %v of work for one core", each))
	}
	text := submission.Commands()
	if !f.dryRun {
		if !submission.Complete {
			if submission, err = slurm.Submit(run); err != nil {
				return err
			}
		}
		text = submission.String()
	}
	if f.run.json {
		return output.WriteJSON(cmd.OutOrStdout(), submission)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}

// describe sorts the flags among the jobs. The run still lacks its Out and Config.
func (f *submitFlags) describe(options []string) (*slurm.Run, error) {
	if f.shards < 1 || f.shards > maxShards {
		return nil, usage.Errorf("--shards is the number of tasks: give 1 to %d, such as --shards 100", maxShards)
	}
	reserved := regexp.MustCompile(`^(-[adM]|--(array|wrap|dependency|clusters|test-only)(=|$))`)
	for _, option := range options {
		if reserved.MatchString(option) {
			return nil, usage.Errorf("the sbatch option %q would upset the link between the shards and their merge: leave it out", option)
		}
	}
	program, programErr := os.Executable()
	dir, dirErr := os.Getwd()
	if err := cmp.Or(programErr, dirErr); err != nil {
		return nil, err
	}
	if !f.dryRun && strings.Contains(filepath.ToSlash(program), "/go-build") {
		return nil, usage.Errorf("the nodes cannot run the temporary program that 'go run' makes: use 'go install ./cmd/mcsgd', and submit with that")
	}
	run := &slurm.Run{Program: program, Dir: dir, Force: f.run.force, Shards: int(f.shards), MaxRunning: int(f.maxRunning)}
	f.sbatch.VisitAll(func(flag *pflag.Flag) { run.Options = append(run.Options, asArguments(flag)...) })
	run.Options = append(run.Options, options...)
	ofMerge := mergeCommand().Flags()
	f.simulation.VisitAll(func(flag *pflag.Flag) {
		if flag.Name == "out" || flag.Name == "json" {
			return
		}
		merges := ofMerge.Lookup(flag.Name) != nil
		if merges {
			run.MergeArgs = append(run.MergeArgs, asArguments(flag)...)
		}
		if !merges || flag.Name == "force" || flag.Name == "quiet" {
			run.ShardArgs = append(run.ShardArgs, asArguments(flag)...)
		}
	})
	return run, nil
}

// asArguments writes a flag out again, if it was given.
func asArguments(flag *pflag.Flag) (args []string) {
	if !flag.Changed {
		return nil
	}
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		args = append(args, "--"+flag.Name+"="+value)
	}
	return args
}
