package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// toolsDir is the folder that scripts/install-tools.sh fills.
func toolsDir(t T) string {
	t.Helper()
	if dir := os.Getenv("CAPLINE_TOOLS"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	check(t, err)
	return filepath.Join(home, ".cache", "capline", "tools")
}

// Tool returns the path of an installed program, such as "helm", "kcat", or
// "kafka-python", which is a Python with confluent-kafka. PATH is the second choice.
func Tool(t T, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(toolsDir(t), "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed; run scripts/install-tools.sh", name)
	return ""
}

// Root returns the top folder of the checkout.
func Root(t T) string {
	t.Helper()
	return filepath.Dir(strings.TrimSpace(Output(t, exec.Command("go", "env", "GOMOD"))))
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}
