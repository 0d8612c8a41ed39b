package connect

import (
	"runtime"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// isPowerShell is true where the lines that we print are for PowerShell, and not for a POSIX shell.
const isPowerShell = runtime.GOOS == "windows"

// PowerShell ends a string at a typographic single quote too.
var powerShellQuotes = strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛")

// export returns the shell line that sets a variable. It leaves a leading ~/ for a POSIX shell to expand.
func export(name, value string) string {
	if isPowerShell {
		return "$env:" + name + " = '" + powerShellQuotes.Replace(value) + "'"
	}
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return "export " + name + "=~/" + shellescape.Quote(rest)
	}
	return "export " + name + "=" + shellescape.Quote(value)
}

// unset returns the shell line that removes variables.
func unset(names []string) string {
	if isPowerShell {
		return "Remove-Item -ErrorAction Ignore env:" + strings.Join(names, ", env:")
	}
	return "unset " + strings.Join(names, " ")
}
