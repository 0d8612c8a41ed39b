package install

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"

	"launchpad/engine/weights/download"
	"launchpad/engine/weights/modelconfig"
)

//go:embed convert.py
var convertScript string

// converter is a Python with llama.cpp's own gguf library.
var converter = Package{
	dir: "gguf-0.17.1", program: "python", check: []string{"-I", "-c", "import gguf"},
	methods: []method{pip("gguf==0.17.1"), conda("python=3.12", "gguf=0.17.1")},
	advice:  "install Python 3 with its venv module (apt install python3-venv), or use a model that comes as GGUF",
}

// Convertible says, from a folder's config.json alone, whether Convert can take the model.
func Convertible(dir string) error {
	config, err := modelconfig.Read(dir)
	if err != nil {
		return err
	}
	isScaled := config.Get("rope_scaling").Exists() || config.Get("rope_parameters").Exists()
	if config.ModelType != "llama" || isScaled || config.Get("quantization_config").Exists() {
		return fmt.Errorf("llama.cpp needs GGUF, and only plain Llama models such as SmolLM2 are converted here, not this %q; "+
			"use the model's GGUF repository, or llama.cpp's convert_hf_to_gguf.py", config.ModelType)
	}
	return nil
}

// Convert writes the safetensors model in dir as an 8-bit GGUF file, which
// appears only once it is whole. It installs its tools under stateDir.
func Convert(ctx context.Context, stateDir, dir, gguf string, notes io.Writer) error {
	if err := Convertible(dir); err != nil {
		return err
	}
	python, err := converter.Install(ctx, stateDir, notes)
	if err != nil {
		return err
	}
	unlock, err := download.Lock(ctx, gguf)
	if err != nil {
		return err
	}
	defer unlock()
	fmt.Fprintln(notes, "Converting the weights to GGUF")
	part := gguf + ".part"
	defer os.Remove(part)
	if err := run(ctx, python, "-I", "-c", convertScript, dir, part); err != nil {
		return fmt.Errorf("convert to GGUF: %w", err)
	}
	return os.Rename(part, gguf)
}
