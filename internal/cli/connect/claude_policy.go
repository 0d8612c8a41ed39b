package connect

import (
	"encoding/json"
	"runtime"
	"slices"
)

// PolicyFile is the managed settings that point Claude Code's /login at a daemon, for the laptops of one system.
type PolicyFile struct {
	System  string `json:"system" enum:"macOS,Windows,Linux"`
	Path    string `json:"path" doc:"Where device management must put it. Claude Code takes these settings from nowhere else."`
	Content string `json:"content"`
	CAPath  string `json:"ca_path,omitempty" doc:"Where the daemon's own CA must be put, if it uses one."`
}

// A policyFolder holds Claude Code's managed settings, and only a system's administrators can write it.
type policyFolder struct{ system, goos, folder string }

var policyFolders = []policyFolder{
	{"macOS", "darwin", "/Library/Application Support/ClaudeCode/"},
	{"Windows", "windows", `C:\Program Files\ClaudeCode\`},
	{"Linux", "linux", "/etc/claude-code/"},
}

// localPolicyFolder returns the folder for this machine.
func localPolicyFolder() string {
	at := slices.IndexFunc(policyFolders, func(place policyFolder) bool { return place.goos == runtime.GOOS })
	if at < 0 {
		return "/etc/claude-code/"
	}
	return policyFolders[at].folder
}

// PolicyFiles returns the file for each system. ownCA says that the system's CAs do not vouch for the daemon.
func PolicyFiles(url string, ownCA bool) (files []PolicyFile) {
	for _, place := range policyFolders {
		file := PolicyFile{System: place.system, Path: place.folder + "managed-settings.json"}
		policy := map[string]any{"forceLoginMethod": "gateway", "forceLoginGatewayUrl": url, "parentSettingsBehavior": "merge"}
		if ownCA {
			file.CAPath = place.folder + "launchpad-ca.crt"
			policy["env"] = map[string]string{"NODE_EXTRA_CA_CERTS": file.CAPath}
		}
		content, _ := json.MarshalIndent(policy, "", "  ") // The values are plain data.
		file.Content = string(content) + "\n"
		files = append(files, file)
	}
	return files
}
