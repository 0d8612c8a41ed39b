// Package account makes a command that root runs act as the state directory's
// owner, so that it sees what the daemon sees and leaves files that it can use.
package account

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// Service is the user that the unit runs as.
const Service = "launchpad"

// Create makes a state directory for the service's user, if root asks, there
// is such a user, and the directory is not there.
func Create(stateDir string) error {
	_, err := os.Stat(stateDir)
	owner, _ := user.Lookup(Service)
	if os.Geteuid() != 0 || owner == nil || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(os.MkdirAll(stateDir, 0o755), os.Chmod(stateDir, 0o700), os.Chown(stateDir, numericID(owner.Uid), numericID(owner.Gid)))
}

// Become gives up root, for good, for the owner of stateDir. It does nothing
// for any other user, or if the directory is root's own or is not there yet.
func Become(stateDir string) error {
	var dir syscall.Stat_t
	if os.Geteuid() != 0 || syscall.Stat(stateDir, &dir) != nil || dir.Uid == 0 {
		return nil //nolint:nilerr // The code that uses the directory reports its fault.
	}
	owner, err := user.LookupId(fmt.Sprint(dir.Uid))
	if err != nil {
		// The owner has no account, as with a container's volume.
		owner = &user.User{Username: fmt.Sprint(dir.Uid), Gid: fmt.Sprint(dir.Gid), HomeDir: stateDir}
	}
	ids, _ := owner.GroupIds() // A user with no account has no groups.
	groups := make([]int, len(ids))
	for i, id := range ids {
		groups[i] = numericID(id)
	}
	if err := errors.Join(syscall.Setgroups(groups), syscall.Setgid(numericID(owner.Gid)), syscall.Setuid(int(dir.Uid))); err != nil {
		return fmt.Errorf("act as %s, who owns %s: %w", owner.Username, stateDir, err)
	}
	err = errors.Join(os.Setenv("HOME", owner.HomeDir), os.Setenv("USER", owner.Username), os.Setenv("LOGNAME", owner.Username))
	// These would send pip and conda to root's own directories.
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "MAMBA_ROOT_PREFIX"} {
		err = errors.Join(err, os.Unsetenv(name))
	}
	// The new user may be unable to read the directory in which root ran the command.
	here, _ := os.Getwd()
	if unix.Access(here, unix.R_OK|unix.X_OK) != nil {
		err = errors.Join(err, os.Chdir(stateDir))
	}
	return err
}

func numericID(id string) int {
	n, _ := strconv.Atoi(id) // On Linux an id is always a number.
	return n
}
