package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Successor is the new process, as the old daemon sees it.
type Successor struct {
	Hello
	PID int

	process *os.Process
	conn    net.Conn
	decoder *json.Decoder
	// exited is closed when it has ended, and status then says how, if that is known.
	exited chan struct{}
	status string
}

// Start runs program with our own arguments and listeners, and waits until it has said Hello.
func Start(ctx context.Context, program string, offer Offer, listeners map[string]syscall.Conn) (*Successor, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	ours := os.NewFile(uintptr(pair[0]), "handover")
	defer ours.Close()
	files := []*os.File{os.NewFile(uintptr(pair[1]), "handover")}
	closeFiles := func() {
		for _, file := range files {
			file.Close()
		}
	}
	defer closeFiles()
	for name, listener := range listeners {
		file, err := duplicate(listener)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		offer.Listeners = append(offer.Listeners, name)
	}
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	s := &Successor{conn: conn, decoder: json.NewDecoder(conn), exited: make(chan struct{})}
	if err := s.run(program, files); err != nil {
		conn.Close()
		return nil, err
	}
	closeFiles() // Its death must end the conversation.

	answer, err := s.ask(ctx, message{Offer: &offer})
	if err == nil && answer.Hello == nil {
		err = errors.New("it does not speak this version's handover")
	}
	if err != nil {
		s.Kill()
		return nil, err
	}
	s.Hello = *answer.Hello
	return s, nil
}

// duplicate is a listener's File, but leaves the socket in non-blocking mode, which all its users share.
func duplicate(listener syscall.Conn) (*os.File, error) {
	raw, err := listener.SyscallConn()
	if err != nil {
		return nil, err
	}
	var copied int
	var dupErr error
	err = raw.Control(func(fd uintptr) { copied, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err := errors.Join(err, dupErr); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), "listener"), nil
}

func (s *Successor) run(program string, files []*os.File) error {
	cmd := exec.Command(program, os.Args[1:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = files
	// With our pid in WATCHDOG_PID, the new process would take the watchdog to be none of its business.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "WATCHDOG_PID=") })
	cmd.Env = append(cmd.Env, variable+"=1")
	// systemd sees a service's death only if it is the parent, so the new process is made our sibling.
	if os.Getenv("NOTIFY_SOCKET") != "" && os.Getenv("INVOCATION_ID") != "" {
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_PARENT}
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process = cmd.Process
	s.PID = cmd.Process.Pid
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // A sibling cannot be waited for, and then has no state.
		if cmd.ProcessState != nil {
			s.status = " (" + cmd.ProcessState.String() + ")"
		}
	}()
	return nil
}

// ask sends a message, and waits for the answer.
func (s *Successor) ask(ctx context.Context, question message) (answer message, err error) {
	defer context.AfterFunc(ctx, func() { s.conn.Close() })()
	_ = json.NewEncoder(s.conn).Encode(question) // If it has ended, it may still have said why.
	err = s.decoder.Decode(&answer)
	switch {
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	case err != nil:
		s.Kill()
		return answer, fmt.Errorf("it ended before it was ready%s; the daemon's log has what it printed", s.status)
	case answer.Failure != "":
		return answer, errors.New(answer.Failure)
	}
	return answer, nil
}

// Rehearse has it migrate and open the copy of the store that is in dir.
func (s *Successor) Rehearse(ctx context.Context, dir string) error {
	_, err := s.ask(ctx, message{Rehearse: dir})
	return err
}

// Release waits until it is ready to serve.
func (s *Successor) Release(ctx context.Context, release Release) error {
	_, err := s.ask(ctx, message{Release: &release})
	return err
}

// Commit has it serve. After an error it never will, and must be killed.
func (s *Successor) Commit() error {
	if err := json.NewEncoder(s.conn).Encode(message{}); err != nil {
		return errors.New("it ended before it could serve")
	}
	return s.conn.Close()
}

// Signal passes a signal on to it.
func (s *Successor) Signal(signal os.Signal) { _ = s.process.Signal(signal) }

// Kill ends it, and waits until it has let go of what it held.
func (s *Successor) Kill() {
	_ = s.process.Kill()
	s.conn.Close()
	<-s.exited
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if s.process.Signal(syscall.Signal(0)) != nil {
			return
		}
	}
}
