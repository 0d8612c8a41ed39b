package install

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"launchpad/engine/weights/download"
)

// llamaRelease is llama.cpp's own CPU build.
func llamaRelease() method {
	const base = "https://github.com/ggml-org/llama.cpp/releases/download/b11146/llama-b11146-bin-ubuntu-"
	return archive(map[string]download.File{
		"amd64": {URL: base + "x64.tar.gz", Size: 16998357, Sum: "c150306eb16b5ab696f76a8bdf810c35fd98a24e82158742e6fa28f420ff8410"},
		"arm64": {URL: base + "arm64.tar.gz", Size: 13598346, Sum: "4aeda6fe68831547e49b7fa87607383ca5352b3d72ca5f70d52ed265f58c131f"},
	}[runtime.GOARCH])
}

// archive unpacks a .tar.gz whole, since the program needs the libraries beside it.
func archive(file download.File) method {
	return method{"its release archive", func(ctx context.Context, dir, program string) (path string, err error) {
		if file.URL == "" {
			return "", fmt.Errorf("there is none for %s", runtime.GOARCH)
		}
		file := file // Each installation sets a path of its own.
		file.Path = filepath.Join(dir, "release.tar.gz")
		if err := download.All(ctx, []download.File{file}, func(int64, int64) {}); err != nil {
			return "", err
		}
		defer os.Remove(file.Path)
		if err := run(ctx, "tar", "--no-same-owner", "-xzf", file.Path, "-C", dir); err != nil {
			return "", err
		}
		err = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == program && !entry.IsDir() {
				path = name
			}
			return err
		})
		if err == nil && path == "" {
			err = fmt.Errorf("the archive holds no %s", program)
		}
		return path, err
	}}
}
