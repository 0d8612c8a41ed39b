package install

// These are the engines.
var (
	LlamaCpp = Package{
		engine: "llamacpp", dir: "llama.cpp", program: "llama-server", check: []string{"--version"},
		methods: []method{conda("llama.cpp=9222"), llamaRelease()},
		advice:  llamaAdvice,
		gpuBuild: &Package{
			dir: "llama.cpp-cuda", program: "llama-server", check: []string{"--version"},
			methods: []method{llamaCUDARelease(), conda("llama.cpp=9222=cuda*")},
			advice:  llamaAdvice,
		},
	}
	VLLM   = pythonEngine("vllm", "0.36.0")
	SGLang = pythonEngine("sglang", "1.0.1")
)

const llamaAdvice = "install llama.cpp (brew install llama.cpp, or conda install -c conda-forge llama.cpp) so that llama-server is on PATH"

// pythonEngine describes an engine that is a Python package with a program of the same name.
func pythonEngine(name, version string) Package {
	requirement := name + "==" + version
	return Package{
		engine: name, dir: name + "-" + version, program: name, requirement: requirement,
		// The engine's own program cannot even print its version until there is a driver.
		checkProgram: "python",
		check:        []string{"-I", "-c", "import importlib.metadata, torch; importlib.metadata.version('" + name + "')"},
		methods:      []method{pip(requirement)},
		advice:       "install it yourself (pip install " + requirement + ") so that " + name + " is on PATH",
	}
}
