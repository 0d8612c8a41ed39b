package engine

import (
	"slices"

	"launchpad/engine/driver"
)

// Notice is something that an administrator should know about an engine that serves.
type Notice struct {
	Text string `json:"text"`
	Fix  string `json:"fix,omitempty" doc:"What to do about it. Without one, nothing is wrong."`
}

// Notices lists those of the model's engines, each once.
func (s Status) Notices() (notices []Notice) {
	for _, replica := range s.Replicas {
		for _, notice := range replica.Notices {
			if !slices.Contains(notices, notice) {
				notices = append(notices, notice)
			}
		}
	}
	return notices
}

// noticesAbout returns what is to be said of a launch, in whole sentences. hostCacheFailure is why the start before it failed, or nil.
func noticesAbout(launch driver.Launch, hostCacheFailure error) []Notice {
	var notices []Notice
	if launch.HostCache.Note != "" {
		notices = append(notices, Notice{Text: launch.HostCache.Note})
	}
	if hostCacheFailure != nil {
		notices = append(notices, Notice{
			Text: "It runs without a host cache, because it did not start with one: " + hostCacheFailure.Error(),
			Fix:  "restart the model to try again, or set a smaller host_cache_gb; 0 turns the cache off",
		})
	}
	if launch.LacksToolParser() && !launch.Spec.SkipToolCheck {
		notices = append(notices, Notice{
			Text: "Its tool calls may reach agents as text, because Launchpad does not know the syntax of its chat template.",
			Fix:  "put the --tool-call-parser that the model's makers name in its args, or set skip_tool_check if no agent uses it",
		})
	}
	return notices
}

// noticeOfToolCheck is for a model that takes tools, and did not pass the smoke test's check of them.
func noticeOfToolCheck(detail string) Notice {
	return Notice{
		Text: "Agents may not work with it: in its smoke test, " + detail + ".",
		Fix:  "try it with an agent, and check its tool-call parser; or set skip_tool_check if no agent uses it",
	}
}

func (in *instance) addNotice(notice Notice) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.notices = append(slices.Clip(in.notices), notice)
}

func (in *instance) currentNotices() []Notice {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.notices
}
