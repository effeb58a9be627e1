package supervise

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

var errInterrupted = errors.New("interrupted")

// IsWorker reports whether Run started this process.
func IsWorker() bool { return len(os.Args) >= 3 && os.Args[0] == workerName }

// Work runs the command, whose context ends at an interrupt, and exits.
func Work(command func(ctx context.Context, args []string) (status int)) {
	link := inherited(os.Args[1], "supervisor")
	// Descriptor 2 is left to the runtime. Collecting its File would close it.
	defer runtime.KeepAlive(os.Stderr)
	os.Stderr = inherited(os.Args[2], os.Stderr.Name())
	log.SetOutput(os.Stderr)
	// A panic may quote a secret, and only the supervisor can then mask it.
	secret.OnKeep(func(value string) { fmt.Fprintf(link, "%q\n", value) })
	go func() {
		_, _ = io.Copy(io.Discard, link)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}()

	// One Ctrl-C arrives twice, from the terminal and from the supervisor, so only the supervisor counts them.
	ctx, cancel := context.WithCancelCause(context.Background())
	interrupts := notifyOfInterrupts()
	go func() {
		<-interrupts
		cancel(errInterrupted)
	}()
	status := command(ctx, os.Args[3:])
	if status == crashStatus {
		status = ownCrashStatus
	}
	os.Exit(status)
}

func inherited(number, name string) *os.File {
	descriptor, err := strconv.Atoi(number)
	if err != nil {
		panic(err) // Run wrote it.
	}
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), name)
}

// Interruptible is for a command without a supervisor. Its context ends at the first interrupt, and the second ends the
// process at once.
func Interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	interrupts := notifyOfInterrupts()
	go func() {
		<-interrupts
		signal.Stop(interrupts)
		cancel(errInterrupted)
	}()
	return ctx
}

func notifyOfInterrupts() chan os.Signal {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	// Under nohup it is ignored, and must stay so.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(interrupts, syscall.SIGHUP)
	}
	return interrupts
}
