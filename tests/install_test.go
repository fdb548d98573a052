package tests

import (
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestVersionNamesTheBuild(t *testing.T) {
	got := run(t, t.TempDir(), "--version")
	if !regexp.MustCompile(`^mcsgd version (devel|v\d+\.\d+\.\d+\S*) \(go.*, ` + runtime.GOOS + `/\w+\)\n$`).MatchString(got.stdout) {
		t.Errorf("got %+v", got)
	}
}

// completions are what a shell is offered after the words.
func completions(t *testing.T, words ...string) []string {
	t.Helper()
	offers := strings.Fields(run(t, t.TempDir(), slices.Concat([]string{"__completeNoDesc"}, words, []string{""})...).stdout)
	return offers[:len(offers)-1] // the last is cobra's directive
}

// The help and the completions list a flag's values apart, so each holds the other to account.
func TestCompletionOffersTheValuesInTheHelp(t *testing.T) {
	for command, flags := range map[string][]string{
		"":        {"--spectrum", "--init", "--estimator", "--precision", "--kernel", "--method", "--loss", "--table"},
		"theory":  {"--spectrum", "--init"},
		"certify": {"--method", "--assume", "--lmi"},
		"plot":    {"--kind"},
	} {
		help := run(t, t.TempDir(), strings.Fields(command+" --help")...).stdout
		for _, flag := range flags {
			offers := completions(t, strings.Fields(command+" "+flag)...)
			if len(offers) < 2 {
				t.Errorf("%s %s offers %q", command, flag, offers)
			}
			for _, offer := range offers {
				if !regexp.MustCompile(`\s` + offer + `\b`).MatchString(help) {
					t.Errorf("%s %s offers %q, which its help lacks", command, flag, offer)
				}
			}
		}
	}
	for words, want := range map[string]string{"": "plot", "plot": "arrow", "plot --out": "pdf"} {
		if offers := completions(t, strings.Fields(words)...); !slices.Contains(offers, want) {
			t.Errorf("%q offers %q, without %q", words, offers, want)
		}
	}
}
