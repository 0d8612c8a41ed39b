package workload

import (
	"math"
	"math/rand/v2"
)

// session is the state of one conversation while it is being made.
type session struct {
	random *rand.Rand
	window int
	turns  Conversation

	systemTokens int
	// compactAt is the longest prompt. The rest of the window is room for an answer.
	compactAt int
	verbosity float64
	// trunk is the last turn of the main line while a side branch runs, and otherwise -1.
	trunk int
}

func newSession(random *rand.Rand, window int) *session {
	return &session{
		random:    random,
		window:    window,
		compactAt: min(int(compactionTokens.draw(random)), window*9/10),
		verbosity: verbosity.draw(random),
		trunk:     -1,
	}
}

func (s *session) play() Conversation {
	length := turnsScale * math.Pow(s.random.ExpFloat64(), 1/turnsShape)
	opening := min(int(openingTokens.draw(s.random)), s.compactAt/2)
	s.systemTokens = int(SystemShare * float64(opening))
	s.answer(Turn{Prompt: opening, Parent: -1}, true)
	for len(s.turns) < max(int(length), fewestTurns) {
		afterTool := s.turns[len(s.turns)-1].CallsTool
		turn := s.nextPrompt(afterTool)
		pause := pick(afterTool, pauseAfterTool, pauseAfterText).draw(s.random)
		turn.Pause = min(pause, longestPause)
		s.answer(turn, afterTool)
	}
	return s.turns
}

// nextPrompt returns a turn with its length, and what it shares with an earlier one.
func (s *session) nextPrompt(afterTool bool) Turn {
	parent := len(s.turns) - 1
	switch {
	case s.trunk < 0 && s.chance(branchStarts):
		s.trunk = parent
		return s.summary(parent)
	case s.trunk >= 0 && s.chance(branchEnds):
		parent = s.trunk
		s.trunk = -1
	}
	before := s.turns[parent]
	reading := 1 + earlyReading/math.Pow(float64(len(s.turns)), 1.5)
	input := min(1+int(reading*inputTokens.draw(s.random)), s.compactAt/2)
	turn := Turn{Prompt: before.Prompt + before.Output + input, Parent: parent, Reused: before.Prompt}
	if turn.Prompt > s.compactAt {
		return s.summary(parent)
	}
	if s.chance(pick(afterTool, editAfterTool, editAfterText)) {
		turn.Reused = s.systemTokens
	}
	return turn
}

// summary returns a turn that starts afresh from the system prompt.
func (s *session) summary(parent int) Turn {
	tokens := min(int(summaryTokens.draw(s.random)), s.compactAt/4)
	return Turn{Prompt: s.systemTokens + tokens, Parent: parent, Reused: s.systemTokens}
}

// answer gives the turn its answer, and adds it to the conversation.
func (s *session) answer(turn Turn, afterTool bool) {
	tokens := 1 + int(s.verbosity*answerTokens.draw(s.random))
	turn.Output = min(tokens, longestAnswer, s.window-turn.Prompt)
	turn.CallsTool = s.chance(pick(afterTool, toolAfterTool, toolAfterText))
	s.turns = append(s.turns, turn)
}

func (s *session) chance(p float64) bool { return s.random.Float64() < p }

func pick[T any](afterTool bool, ifTool, ifText T) T {
	if afterTool {
		return ifTool
	}
	return ifText
}
