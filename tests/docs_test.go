package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/mcsgd/mcsgd"

// prelude precedes every shell block. It adapts the commands that a reader types
// in a checkout, and leaves all others alone.
const prelude = `
go() {
	case "$1 ${2-}" in
	"run ./cmd/mcsgd") mcsgd "${@:3}" ;;
	"install ./"*) command go -C "$CHECKOUT" "$@" ;;
	# The tests are running already. This checks the arguments and builds every test.
	"test "*) command go -C "$CHECKOUT" "$@" -run '^$' ;;
	# Keep the stand-in repository out of the real module cache.
	"install $MODULE"*)
		GOPROXY="file://$GOMODCACHE/cache/download,$GOPROXY" GOMODCACHE="$HOME/modules" \
			CGO_ENABLED=0 GOFLAGS="-modcacherw -trimpath" GONOPROXY="$MODULE" GOSUMDB=off command go "$@"
		"$GOBIN/mcsgd" --version ;;
	*) command go "$@" ;;
	esac
}
set -eo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
`

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\r?\n(.*?)^ *```")
	usesSlurm   = regexp.MustCompile(`\b(sbatch|squeue|scancel|sacct|srun)\b|mcsgd submit`)
)

// block is a fenced piece of code, and the line of its page on which it starts.
type block struct {
	language, code string
	line           int
}

func blocksOf(page string) (blocks []block) {
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(page, -1) {
		blocks = append(blocks, block{page[at[2]:at[3]], page[at[4]:at[5]], 1 + strings.Count(page[:at[0]], "\n")})
	}
	return blocks
}

// submitsJobs reports whether a shell block needs a cluster.
func (b block) submitsJobs() bool {
	for line := range strings.Lines(strings.ReplaceAll(b.code, "\\\n", " ")) {
		if command, _, _ := strings.Cut(line, "#"); usesSlurm.MatchString(command) && !strings.Contains(command, "--dry-run") {
			return true
		}
	}
	return false
}

// reader follows one page, in a folder that holds only the examples.
type reader struct {
	dir string
	env []string
}

func newReader(t *testing.T, page string) reader {
	t.Helper()
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	home, bin := t.TempDir(), t.TempDir()
	r := reader{t.TempDir(), os.Environ()}
	if err := os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(program, filepath.Join(bin, "mcsgd")); err != nil {
		t.Fatal(err)
	}
	// A page may write under ~, so it gets a home of its own, but Go's usual caches.
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOENV"} {
		r.env = append(r.env, name+"="+strings.TrimSpace(r.require(t, "go", "env", name)))
	}
	r.env = append(r.env, "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "GOBIN="+filepath.Join(home, "bin"),
		"PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "CHECKOUT="+checkout, "MODULE="+module)
	if strings.Contains(page, "git clone") || strings.Contains(page, "go install "+module) {
		r.standInForOrigin(t, checkout, filepath.Join(home, "origin"))
	}
	return r
}

// standInForOrigin commits the checkout, as it is now, to a new repository, and
// has git fetch that in place of the project's public address.
func (r *reader) standInForOrigin(t *testing.T, checkout, origin string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("this page needs git")
	}
	r.require(t, "git", "init", "--quiet", "--bare", origin)
	for _, command := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--message", "The checkout"}} {
		r.require(t, "git", append([]string{"-C", checkout, "--git-dir", origin, "--work-tree", checkout, "-c", "user.name=test", "-c", "user.email=test@example.com"}, command...)...)
	}
	for _, address := range []string{"https://" + module, "https://" + module + ".git"} {
		r.require(t, "git", "config", "--file", filepath.Join(origin, "redirect"), "--add", "url.file://"+origin+".insteadOf", address)
	}
	r.env = append(r.env, "GIT_CONFIG_GLOBAL="+filepath.Join(origin, "redirect"), "GIT_ALLOW_PROTOCOL=file")
}

func (r *reader) run(name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r *reader) require(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := r.run(name, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return out
}

func (r *reader) follow(t *testing.T, b block) {
	switch python := os.Getenv("MCSGD_PYTHON"); {
	case b.language == "python" && python == "":
		t.Skip("set MCSGD_PYTHON to an interpreter that has pandas, polars and pyarrow")
	case b.language == "python":
		r.require(t, python, "-c", b.code)
	case b.language != "sh":
		t.Fatalf("a block marked %q would never be run: mark it sh, or text", b.language)
	case b.submitsJobs() && os.Getenv("MCSGD_TEST_SLURM") != "1":
		t.Skip("set MCSGD_TEST_SLURM=1, and SLURM_CONF to a cluster that is meant for tests")
	default:
		r.require(t, "bash", "-c", prelude+b.code)
	}
}

func requireShell(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("bash"); testing.Short() || err != nil || runtime.GOOS == "windows" {
		t.Skip("the manual's commands are slow, and need bash")
	}
}

// TestDocs runs the shell and Python blocks of each page in order, so that a
// later one may use the files of an earlier one.
func TestDocs(t *testing.T) {
	requireShell(t)
	pages, _ := filepath.Glob("../*.md") // the patterns are valid
	manual, _ := filepath.Glob("../docs/*.md")
	if len(manual) == 0 {
		t.Fatal("found no pages")
	}
	for _, path := range append(pages, manual...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			page, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			r := newReader(t, string(page))
			for _, b := range blocksOf(string(page)) {
				switch b.language {
				case "sh", "python", "bash", "shell", "console", "py":
					t.Run("line "+strconv.Itoa(b.line), func(t *testing.T) { r.follow(t, b) })
				}
			}
		})
	}
}

func TestDocsNoticeAFailingCommand(t *testing.T) {
	requireShell(t)
	r := newReader(t, "")
	for _, code := range []string{
		"mcsgd --no-such-flag\ntrue\n",
		"mcsgd theory --no-such-flag | cat\n",
		"go run ./cmd/mcsgd --no-such-flag\ntrue\n",
	} {
		blocks := blocksOf("Text\n\n```sh\n" + code + "```\n\n```text\nnot run\n```\n")
		if len(blocks) != 2 || blocks[0] != (block{"sh", code, 3}) {
			t.Fatalf("got the blocks %+v", blocks)
		}
		if out, err := r.run("bash", "-c", prelude+code); err == nil || !strings.Contains(out, "--no-such-flag") {
			t.Errorf("%q gave %v: %s", code, err, out)
		}
	}
}
