package bundle

// This file writes and reads the tar file.

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// maxListBytes bounds the manifest and the checksums.
const maxListBytes = 64 << 20

// A packingList is what will be written.
type packingList struct {
	manifest Manifest
	// sources maps each member's name to its file on this machine.
	sources map[string]string
}

func (l *packingList) add(name, file string) error {
	info, err := os.Lstat(file)
	if err != nil {
		return err
	}
	if _, listed := l.sources[name]; !listed && info.Mode().IsRegular() {
		l.manifest.Bytes += info.Size()
	}
	l.sources[name] = file
	return nil
}

func (l *packingList) write(ctx context.Context, out io.Writer, progress func(done, total int64)) error {
	archive := tar.NewWriter(out)
	if err := writeJSON(archive, manifestName, l.manifest); err != nil {
		return err
	}
	written := &counter{total: l.manifest.Bytes, progress: progress}
	sums := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(l.sources)) {
		sum, err := writeMember(ctx, archive, name, l.sources[name], written)
		if err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
		sums[name] = sum
	}
	if err := writeJSON(archive, checksumsName, sums); err != nil {
		return err
	}
	return archive.Close()
}

func writeJSON(archive *tar.Writer, name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(data)), Mode: 0o644, ModTime: time.Now()}); err != nil {
		return err
	}
	_, err = archive.Write(data)
	return err
}

// writeMember returns the file's SHA-256, or the target of a link.
func writeMember(ctx context.Context, archive *tar.Writer, name, source string, written *counter) (sum string, err error) {
	if target, err := os.Readlink(source); err == nil && strings.HasPrefix(name, enginesFolder) {
		return target, archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target})
	}
	file, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}); err != nil {
		return "", err
	}
	return copyAndSum(ctx, io.MultiWriter(archive, written), file)
}

func copyAndSum(ctx context.Context, to io.Writer, from io.Reader) (string, error) {
	const piece = 4 << 20
	hash := sha256.New()
	for ctx.Err() == nil {
		_, err := io.CopyN(io.MultiWriter(to, hash), from, piece)
		if errors.Is(err, io.EOF) {
			return hex.EncodeToString(hash.Sum(nil)), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

func readManifest(archive *tar.Reader) (Manifest, error) {
	var manifest Manifest
	first, err := archive.Next()
	if err != nil || first.Name != manifestName || json.NewDecoder(io.LimitReader(archive, maxListBytes)).Decode(&manifest) != nil {
		return manifest, errors.New("it is not a Launchpad bundle")
	}
	if manifest.Format != format {
		return manifest, fmt.Errorf("it has format %d, and this Launchpad reads %d; use the same version on both machines", manifest.Format, format)
	}
	return manifest, nil
}

// unpack writes the members that follow the manifest into a folder, and checks them against their sums.
func unpack(ctx context.Context, archive *tar.Reader, dir string, read *counter) error {
	// No name or link in the archive can lead out of a Root.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	sums := map[string]string{}
	for {
		member, err := archive.Next()
		if err == nil && member.Name == checksumsName {
			return compareSums(archive, sums)
		}
		if err == nil {
			sums[member.Name], err = readMember(ctx, archive, member, root, read)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("it is cut short; copy it again")
		}
		if err != nil {
			return err
		}
	}
}

func readMember(ctx context.Context, archive *tar.Reader, member *tar.Header, root *os.Root, read *counter) (sum string, err error) {
	if !isExpected(member) || member.Size > read.total-read.done {
		return "", fmt.Errorf("it holds %.100q, which does not belong in it", member.Name)
	}
	if err := root.MkdirAll(path.Dir(member.Name), 0o750); err != nil {
		return "", err
	}
	if member.Typeflag == tar.TypeSymlink {
		return member.Linkname, root.Symlink(member.Linkname, member.Name)
	}
	file, err := root.OpenFile(member.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, member.FileInfo().Mode().Perm()|0o600)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum, err = copyAndSum(ctx, io.MultiWriter(file, read), archive)
	if err != nil {
		return "", err
	}
	return sum, file.Sync()
}

// isExpected keeps a bundle from replacing anything in the state directory but weights, such as the store or its keys.
func isExpected(member *tar.Header) bool {
	isIn := func(folder string) bool { return strings.HasPrefix(member.Name, folder+"/") }
	switch {
	case path.Clean(member.Name) != member.Name:
		return false
	case isIn(enginesFolder):
		return member.Typeflag == tar.TypeReg || member.Typeflag == tar.TypeSymlink
	}
	return member.Typeflag == tar.TypeReg && (isIn(stateFolder+"/models") || isIn(stateFolder+"/converted"))
}

func compareSums(list io.Reader, found map[string]string) error {
	var listed map[string]string
	if err := json.NewDecoder(io.LimitReader(list, maxListBytes)).Decode(&listed); err != nil {
		return errors.New("its checksums are cut short or damaged; copy it again")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(listed)), slices.Sorted(maps.Keys(found))) {
		if found[name] != listed[name] {
			return fmt.Errorf("its %s is damaged; copy it again", name)
		}
	}
	return nil
}
