package driver

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"launchpad/engine/failure"
	"launchpad/engine/placement"
)

const damagedWeights = "missing or damaged weights"

// symptoms are lines of engines' logs that explain an exit. They are tried in
// order, so causes come before their consequences. Every driver uses them all,
// because a command may run any engine.
var symptoms = []struct {
	kind        failure.Kind
	explanation string
	pattern     *regexp.Regexp
}{
	{
		failure.BadFlag, "bad flag",
		regexp.MustCompile(`(?i)unrecognized arguments|(invalid|unknown) (argument|option|flag)[: ]+['"]?-|error: argument |error while handling argument|flag provided but not defined|no such option|unrecognized option|invalid tool call parser|cannot be used with the tokenizer of`),
	},
	{
		failure.OutOfMemory, "out of memory; use a smaller model or context_tokens, or free the GPU",
		regexp.MustCompile(`(?i)out of memory|OutOfMemory|failed to allocate|cannot allocate memory|bad_alloc|not enough memory|less than desired GPU memory|larger than the available KV cache|No available memory for the cache|not enough host memory|Insufficient space in /dev/shm`),
	},
	{
		failure.AddressInUse, "its address is in use",
		regexp.MustCompile(`(?i)address already in use|couldn't bind`),
	},
	{
		failure.GatedModel, "the model is gated; accept its licence on the hub and set HF_TOKEN",
		regexp.MustCompile(`(?i)gated repo|GatedRepoError`),
	},
	{
		failure.NoGPU, "no usable GPU or driver",
		regexp.MustCompile(`(?i)no CUDA GPUs are available|found no NVIDIA driver|driver version is insufficient|driver on your system is too old|Failed to infer device type`),
	},
	{
		failure.Exited, "the GPU reported an error",
		regexp.MustCompile(`CUDA error: |NCCL error`),
	},
	{
		failure.BrokenInstall, "the engine's installation is incomplete",
		regexp.MustCompile(`(?i)error while loading shared libraries|ModuleNotFoundError|ImportError: .*(undefined symbol|cannot open shared object)|Failed to find C compiler|Python\.h: No such file|Could not find nvcc`),
	},
	{
		failure.UnsupportedModel, "this engine version does not support the model",
		regexp.MustCompile(`(?i)unknown model architecture|architectures? .* not supported|does not recognize this architecture`),
	},
	{
		failure.DamagedWeights, damagedWeights,
		regexp.MustCompile(`(?i)SafetensorError|Error while deserializing header|weights were not initialized from checkpoint|is not a valid JSON file|failed to open GGUF|invalid magic|error loading model|failed to load model|RepositoryNotFound|Cannot find any model weights|Invalid repository ID|not a local folder|(no such file|not found|does not exist).*\.(gguf|safetensors)|\.(gguf|safetensors).*(no such file|not found|does not exist)`),
	},
}

// Exit is how an engine's process ended.
type Exit struct {
	// Status is as os.ProcessState writes it.
	Status string
	// Output is the last of its log.
	Output    []string
	HadLoaded bool
	Footprint placement.Footprint
}

// Diagnose names the likely cause of an exit, and quotes the line that shows it.
func (d *Driver) Diagnose(exit Exit) error {
	var lines []logLine
	for _, text := range exit.Output {
		if line := parseLogLine(text); !line.routine {
			lines = append(lines, line)
		}
	}
	tracebacks := readTracebacks(lines)
	causes := rootCauses(tracebacks)
	evidence := evidenceIn(lines, causes)
	for _, symptom := range symptoms {
		if i := slices.IndexFunc(evidence, symptom.pattern.MatchString); i >= 0 {
			return quoting(symptom.kind, symptom.explanation, exit.Status, evidence[i])
		}
	}

	plain := failure.Errorf(failure.Exited, "exited (%s)", exit.Status)
	// Nothing is quoted of an engine that had loaded, as it may hold a prompt.
	switch {
	case len(causes) > 0:
		plain = quoting(failure.Exited, "exited", exit.Status, causes[0].describe(!exit.HadLoaded))
	case len(tracebacks) > 0:
		plain = failure.Errorf(failure.Killed, "one of its processes died and logged no error, as when the machine runs out of memory (%s)", exit.Status)
	case len(lines) > 0 && !exit.HadLoaded:
		plain = quoting(failure.Exited, "exited", exit.Status, lines[len(lines)-1].text)
	}
	if d.explainExit != nil {
		return d.explainExit(exit, plain)
	}
	return plain
}

// evidenceIn returns the texts in which to look for symptoms: the root causes, or else the log without the source code in its tracebacks.
func evidenceIn(lines []logLine, causes []exception) (texts []string) {
	for _, cause := range causes {
		texts = append(texts, cause.text)
	}
	if len(causes) > 0 {
		return texts
	}
	for _, line := range lines {
		if !strings.HasPrefix(line.text, "    ") {
			texts = append(texts, line.text)
		}
	}
	return texts
}

// describe returns the exception with its message, or else its class and where it was raised.
func (e exception) describe(withMessage bool) string {
	class, _, hasMessage := strings.Cut(e.text, ":")
	switch {
	case hasMessage && withMessage:
		return e.text
	case e.place != "":
		return class + " at " + e.place
	}
	return class
}

// lastPath finds the last absolute path in a line of a log.
var lastPath = regexp.MustCompile(`^(?:.*[\s"'])?(/[^\s"':]+)`)

func quoting(kind failure.Kind, explanation, status, line string) error {
	line = fmt.Sprintf("%.400s", strings.TrimSpace(line))
	err := &failure.Error{Kind: kind, Err: fmt.Errorf("%s (%s): %s", explanation, status, line)}
	if match := lastPath.FindStringSubmatch(line); match != nil {
		err.Path = match[1]
	}
	return err
}
