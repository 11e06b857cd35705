package servers

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// patience is generous because a cold JVM on a busy two-core machine needs tens of seconds.
	patience = 2 * time.Minute
	// logTail is how much of each log a failed test shows.
	logTail = 4 << 10
)

// Process is a child process that can be stopped and started again with the same
// arguments, so on the same ports. Its methods are for one goroutine at a time.
type Process struct {
	t       T
	name    string
	logPath string
	command func() *exec.Cmd
	ready   func() error

	cmd    *exec.Cmd
	exited chan struct{}
}

// StartProcess runs command until the test ends, and returns once ready returns nil.
func StartProcess(t T, name string, command func() *exec.Cmd, ready func() error) *Process {
	t.Helper()
	p := newProcess(t, name, command, ready)
	p.Start()
	return p
}

func newProcess(t T, name string, command func() *exec.Cmd, ready func() error) *Process {
	p := &Process{t: t, name: name, logPath: filepath.Join(t.TempDir(), "output.log"), command: command, ready: ready}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			log := p.Log()
			t.Logf("the end of %s's log:\n%s", name, log[max(0, len(log)-logTail):])
		}
	})
	return p
}

// Start runs a stopped process again, and waits until it is ready.
func (p *Process) Start() {
	p.t.Helper()
	p.Spawn()
	p.awaitReady()
}

// Spawn is Start without the wait.
func (p *Process) Spawn() {
	p.t.Helper()
	if p.Running() {
		p.t.Fatalf("%s is already running", p.name)
	}
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	check(p.t, err)
	defer log.Close()
	cmd, exited := p.command(), make(chan struct{})
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, dieWithParent()
	check(p.t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Stop reads the outcome from ProcessState.
		close(exited)
	}()
}

func (p *Process) awaitReady() {
	p.t.Helper()
	Await(p.t, p.name+" to be ready", func() error {
		if !p.Running() {
			p.t.Fatalf("%s ended before it was ready: %s", p.name, p.cmd.ProcessState)
		}
		return p.ready()
	})
}

// Running reports whether the process exists. A frozen one does.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.cmd != nil
	}
}

// PID returns the id of the running process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Kill ends the process as `kill -9` does, and waits until it is gone.
func (p *Process) Kill() {
	if p.Running() {
		_ = p.cmd.Process.Kill() // It fails only when the process has just ended.
		<-p.exited
	}
}

// Stop sends SIGTERM, waits until the process is gone, and returns its exit status.
func (p *Process) Stop() int {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s is still running %s after SIGTERM", p.name, patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Restart kills the process and starts it again.
func (p *Process) Restart() {
	p.t.Helper()
	p.Kill()
	p.Start()
}

// Freeze suspends the process. Its connections stay open and get no answers.
func (p *Process) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

func (p *Process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("signal %s: %v", p.name, err)
	}
}

// Log returns all that the process has written, over all of its starts.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text)
}
