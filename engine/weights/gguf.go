package weights

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	gguf "github.com/gpustack/gguf-parser-go"
)

// ggufHeaderBytes is more than a GGUF file's header takes, with the largest vocabularies.
const ggufHeaderBytes = 24 << 20

// ReadGGUF reads the header of a GGUF file, and those of its other shards.
func ReadGGUF(path string) (file *gguf.GGUFFile, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The parser panics on some files.
			err = fmt.Errorf("read %s: %v", path, cause)
		}
	}()
	return gguf.ParseGGUFFile(path, gguf.SkipLargeMetadata())
}

// GGUFOnHub reads the header of the GGUF file that Fetch would download, and none of its weights.
func (s Source) GGUFOnHub(ctx context.Context) (*gguf.GGUFFile, error) {
	ref, _ := s.HubRef()
	start, err := s.hub().StartOfGGUF(ctx, ref, ggufHeaderBytes)
	if err != nil {
		return nil, err
	}
	return readGGUFStart(start)
}

// readGGUFStart reads a header that the tensors do not follow. The parser takes only
// a file that is long enough for them, so it gets a sparse one, which takes no room.
func readGGUFStart(start []byte) (*gguf.GGUFFile, error) {
	const longerThanAnyShard = 1 << 40
	temp, err := os.CreateTemp("", "launchpad-header-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if _, err := temp.Write(start); err != nil {
		return nil, err
	}
	if err := temp.Truncate(longerThanAnyShard); err != nil {
		return nil, err
	}
	return ReadGGUF(temp.Name())
}

func verifyGGUF(path string) error {
	start, size, err := readStart(path, ggufHeaderBytes)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(start, []byte("GGUF")) {
		return errors.New("is not a GGUF file")
	}
	_, err = ReadGGUF(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("lacks one of its shards: %w", err)
	}
	if err == nil {
		return nil
	}
	// The parser also fails on some files that a newer engine can load, so only a missing end is certain.
	header, _ := readGGUFStart(start)
	if header == nil {
		return nil
	}
	if needed := header.TensorDataStartOffset + int64(header.TensorInfos.Bytes()); size < needed {
		return cutShort(size, needed)
	}
	return nil
}
