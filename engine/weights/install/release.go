package install

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"launchpad/engine/weights/download"
	"launchpad/internal/base/words"
)

const llamaReleases = "https://github.com/ggml-org/llama.cpp/releases/download/b11146/"

// llamaRelease is llama.cpp's own CPU build.
func llamaRelease() method {
	return archive(map[string][]download.File{
		"amd64": {{URL: llamaReleases + "llama-b11146-bin-ubuntu-x64.tar.gz",
			Size: 16998357, Sum: "c150306eb16b5ab696f76a8bdf810c35fd98a24e82158742e6fa28f420ff8410"}},
		"arm64": {{URL: llamaReleases + "llama-b11146-bin-ubuntu-arm64.tar.gz",
			Size: 13598346, Sum: "4aeda6fe68831547e49b7fa87607383ca5352b3d72ca5f70d52ed265f58c131f"}},
	}[runtime.GOARCH]...)
}

// llamaCUDARelease is llama.cpp's own build for CUDA 12.8, which more drivers run than 13, with that CUDA's libraries.
func llamaCUDARelease() method {
	return archive(map[string][]download.File{
		"amd64": {
			{URL: llamaReleases + "llama-b11146-bin-ubuntu-cuda-12.8-x64.tar.gz",
				Size: 168920581, Sum: "c2ab9e19838513ff69d1af8d999ad717dd3c7ee4714ac04c7ed5ab9077c50e4e"},
			{URL: llamaReleases + "cudart-llama-b11146-bin-ubuntu-cuda-12.8-x64.tar.gz",
				Size: 594373356, Sum: "1466daea60aad1144819e151b2bae19d54556cf1da6c129c4f55a5ded2637c25"},
		},
	}[runtime.GOARCH]...)
}

// archive unpacks a .tar.gz whole, since the program needs the libraries beside
// it. Each further archive has one folder of more libraries, which are put there too.
func archive(files ...download.File) method {
	return method{"its release archive", func(ctx context.Context, j job) (string, error) {
		if len(files) == 0 {
			return "", fmt.Errorf("there is none for %s", runtime.GOARCH)
		}
		if err := j.unpack(ctx, files[0], "-C", j.dir); err != nil {
			return "", err
		}
		program, err := j.findProgram()
		if err != nil {
			return "", err
		}
		for _, libraries := range files[1:] {
			if err := j.unpack(ctx, libraries, "-C", filepath.Dir(program), "--strip-components=1"); err != nil {
				return "", err
			}
		}
		return program, nil
	}}
}

func (j job) unpack(ctx context.Context, file download.File, tarArgs ...string) error {
	fmt.Fprintf(j.notes, "Downloading %s (%s)\n", path.Base(file.URL), words.Bytes(file.Size))
	file.Path = filepath.Join(j.dir, "release.tar.gz")
	shown := newProgress(j.notes)
	err := download.All(ctx, []download.File{file}, func(int64, int64) {})
	shown.stop()
	if err != nil {
		return err
	}
	defer os.Remove(file.Path)
	return run(ctx, "tar", append([]string{"--no-same-owner", "-xzf", file.Path}, tarArgs...)...)
}

func (j job) findProgram() (program string, err error) {
	err = filepath.WalkDir(j.dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == j.program && !entry.IsDir() {
			program = name
		}
		return err
	})
	if err == nil && program == "" {
		err = fmt.Errorf("the archive holds no %s", j.program)
	}
	return program, err
}
