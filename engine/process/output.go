package process

// An engine's output goes to a file that exists only in memory. Unlike a pipe, it
// takes writes while no daemon reads it, and the next daemon can open it through /proc.

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// keptOutput is the bytes of output that stay in memory once they are read, for the next daemon.
	keptOutput = 256 << 10
	// maxBacklog is how far reading may fall behind an engine that floods its log, before it skips ahead.
	maxBacklog = 8 << 20
)

// createOutput makes the run's output file, and records its name.
func (r *Run) createOutput() (*os.File, error) {
	fd, err := unix.MemfdCreate("engine-"+r.ID, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "engine output")
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFL, unix.O_APPEND); err != nil {
		file.Close()
		return nil, os.NewSyscallError("fcntl", err)
	}
	r.record.Output = procLink(os.Getpid(), fmt.Sprintf("fd/%d", fd))
	return file, nil
}

// openOutput opens the output file of a run that another daemon started. It returns nil if none of its processes has that open.
func (r *Run) openOutput() *os.File {
	for _, p := range append([]procStat{r.record.Leader}, r.record.Workers...) {
		for _, name := range []string{"fd/2", "fd/1"} {
			if procLink(p.PID, name) != r.record.Output {
				continue
			}
			if file, err := os.OpenFile(fmt.Sprintf("/proc/%d/%s", p.PID, name), os.O_RDWR, 0); err == nil {
				return file
			}
		}
	}
	return nil
}

// A follower reads an output file as it grows, and frees what it has passed.
type follower struct {
	file *os.File
	// offset is where the next read begins. The memory before freed has been given back.
	offset, freed int64
	// finish is closed when the engine can write no more.
	finish <-chan struct{}
}

// follow gives the file's last lines, and all that comes after them, to read. It then closes the file.
func follow(file *os.File, finish <-chan struct{}, read func(io.Reader)) {
	defer file.Close()
	f := &follower{file: file, finish: finish}
	if info, err := file.Stat(); err == nil {
		f.offset = max(info.Size()-keptOutput, 0)
	}
	read(f)
}

func (f *follower) Read(p []byte) (int, error) {
	for finished := false; ; {
		if err := f.keepUp(); err != nil {
			return 0, err
		}
		n, err := f.file.ReadAt(p, f.offset)
		f.offset += int64(n)
		if n > 0 {
			return n, nil
		}
		if finished || err != io.EOF {
			return 0, err
		}
		select {
		case <-f.finish:
			finished = true
		case <-time.After(pollInterval):
		}
	}
}

// keepUp moves the offset to where there is something to read, and frees the memory well before it.
func (f *follower) keepUp() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < f.offset { // A script that redirects to /dev/stderr empties the file.
		f.offset = 0
		f.freed = 0
	}
	f.offset = max(f.offset, info.Size()-maxBacklog)
	if f.offset-f.freed > 2*keptOutput {
		f.freed = f.offset - keptOutput
		// Should this fail, the output only takes more memory.
		_ = unix.Fallocate(int(f.file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, f.freed)
	}
	return nil
}
