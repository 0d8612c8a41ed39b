package weights

// This file tells weights from other files, before an engine spends minutes on them.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"launchpad/engine/failure"
	"launchpad/engine/weights/hub"
	"launchpad/engine/weights/modelconfig"
	"launchpad/internal/base/words"
)

// maxHeaderBytes is the safetensors format's own limit.
const maxHeaderBytes = 100_000_000

// otherWeightExtensions are those of PyTorch's own files, which an engine can load from a folder.
var otherWeightExtensions = []string{".bin", ".pt", ".pth"}

// verify reads the start of each file of the weights at path. The file's format is left to the engine to judge.
func (s Source) verify(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		err := verifyGGUF(path)
		if err != nil && s.Format != hub.GGUF {
			err = errors.New("is one file, and this engine needs the model's folder, with its config.json")
		}
		return damaged(path, err)
	}
	if _, err := modelconfig.Read(path); err != nil {
		return &failure.Error{Kind: failure.MissingWeights, Path: path, Err: fmt.Errorf("missing weights: %w", err)}
	}
	files := weightFiles(path, s.Options)
	if len(files) == 0 {
		return &failure.Error{Kind: failure.MissingWeights, Path: path, Err: fmt.Errorf("missing weights: %s has no safetensors files", path)}
	}
	for _, name := range files {
		if !hub.IsWeights(name) {
			continue
		}
		file := filepath.Join(path, name)
		if err := verifySafetensors(file); err != nil {
			return damaged(file, err)
		}
	}
	return verifyIndex(path, files)
}

// damaged completes a sentence of which err is the rest. It returns nil for nil.
func damaged(path string, err error) error {
	if err == nil {
		return nil
	}
	return &failure.Error{Kind: failure.DamagedWeights, Path: path, Err: fmt.Errorf("%s %w", path, err)}
}

// readStart returns up to n bytes from the start of a file, and its size.
func readStart(path string, n int64) (start []byte, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot be read: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("is not a file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, fmt.Errorf("cannot be read: %w", err)
	}
	defer file.Close()
	start, err = io.ReadAll(io.LimitReader(file, n))
	if err != nil {
		return nil, 0, fmt.Errorf("cannot be read: %w", err)
	}
	if bytes.HasPrefix(start, []byte("version https://git-lfs")) {
		return nil, 0, errors.New(`is a Git LFS pointer, and not the weights; run "git lfs pull" in its folder`)
	}
	return start, info.Size(), nil
}

func cutShort(size, needed int64) error {
	return fmt.Errorf("is cut short: it has %s of %s", words.Bytes(size), words.Bytes(needed))
}

// verifySafetensors checks that a file has a header, and all the bytes that the header names.
func verifySafetensors(path string) error {
	start, size, err := readStart(path, 64)
	if err != nil {
		return err
	}
	if len(start) < 9 || start[8] != '{' || binary.LittleEndian.Uint64(start) > maxHeaderBytes {
		return errors.New("is not a safetensors file")
	}
	dataStart := 8 + int64(binary.LittleEndian.Uint64(start))
	header, _, err := readStart(path, dataStart)
	if err != nil {
		return err
	}
	needed := dataStart
	for _, tensor := range gjson.ParseBytes(header[min(8, len(header)):]).Map() {
		needed = max(needed, dataStart+tensor.Get("data_offsets.1").Int())
	}
	if size < needed {
		return cutShort(size, needed)
	}
	return nil
}

// verifyIndex checks that no shard is missing, if the files are those of a numbered set.
func verifyIndex(dir string, files []string) error {
	index, _, _ := readStart(filepath.Join(dir, "model.safetensors.index.json"), maxHeaderBytes)
	var shards []string
	for _, shard := range gjson.GetBytes(index, "weight_map").Map() {
		shards = append(shards, shard.String())
	}
	slices.Sort(shards)
	shards = slices.Compact(shards)
	// Some folders keep the index of another copy of the weights, of which they have no part.
	if !slices.ContainsFunc(shards, func(shard string) bool { return slices.Contains(files, shard) }) {
		return nil
	}
	for _, shard := range shards {
		if path := filepath.Join(dir, shard); !exists(path) {
			return damaged(path, errors.New("is missing, and the model's index names it"))
		}
	}
	return nil
}
