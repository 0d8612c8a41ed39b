package driver

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"launchpad/engine/spec"
	"launchpad/internal/base/problem"
)

var tuningVariables = []string{"HF_TOKEN", "HF_HUB_OFFLINE", "OMP_NUM_THREADS", "VLLM_ALLOW_LONG_MAX_MODEL_LEN"}

// ValidateUntrusted is Validate for a Spec that is not from the config file. It
// also refuses whatever would let its author run a program of their choice.
//
// Engines have many flags and variables that load code or write files, and gain
// more with each release. So only those that are known to do neither are allowed.
func ValidateUntrusted(s spec.Spec) error {
	const fileOnly = "can be set only in the config file, since it could run any program"
	d := Named(s.Engine)
	if d.fileOnly {
		return problem.Invalid("engine", "%s %s", d.Name, fileOnly)
	}
	if s.Binary != "" {
		return problem.Invalid("binary", fileOnly)
	}
	if err := Validate(s); err != nil {
		return err
	}
	for _, entry := range s.Env {
		if name, _, _ := strings.Cut(entry, "="); !slices.Contains(tuningVariables, name) {
			return problem.Invalid("env", "%s can be set only in the config file; here you can set %s", name, strings.Join(tuningVariables, ", "))
		}
	}
	return d.checkUntrustedArgs(s.Args)
}

func (d *Driver) checkUntrustedArgs(args []string) error {
	for i, arg := range args {
		flag := spec.FlagName(arg)
		if !isFlag(arg) || slices.Contains(d.tuningFlags, flag) {
			continue
		}
		check, known := speculationFlags[d.Name][flag]
		if !known {
			return problem.Invalid("args", "%.60s can be set only in the config file; here you can set %s %s",
				flag, strings.Join(d.tuningFlags, " "), sortedNames(speculationFlags[d.Name]))
		}
		if check == nil {
			continue
		}
		_, value, inline := strings.Cut(arg, "=")
		if !inline && i+1 < len(args) {
			value = args[i+1]
		}
		if err := check(value); err != nil {
			return problem.Invalid("args", "%s %v", flag, err)
		}
	}
	return nil
}

func sortedNames(checks map[string]valueCheck) string {
	return strings.Join(slices.Sorted(maps.Keys(checks)), " ")
}

// isFlag reports whether an argument starts with a dash, and is not a negative number.
func isFlag(arg string) bool {
	_, err := strconv.ParseFloat(arg, 64)
	return strings.HasPrefix(arg, "-") && err != nil
}
