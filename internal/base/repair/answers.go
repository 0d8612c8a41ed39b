package repair

// These are the repairs of an answer.
var (
	CallInText      = define("call_in_text", "The engine left a tool call in the text, and it was made a real call.")
	CallInReasoning = define("call_in_reasoning", "The engine left a tool call in the reasoning, and it was made a real call.")
	ThinkTags       = define("think_tags", "The engine left the reasoning in the text, and it was moved to thinking.")
	EmptyAnswer     = define("empty_answer", "The answer was empty, so the model was asked again.")
	ToolName        = define("tool_name", "A call misspelt its tool's name, and was given the declared one.")
	ArgumentType    = define("argument_type", "An argument was converted to the type that the tool declares.")
	ArgumentsForm   = define("arguments_form", "A call's arguments were repeated, wrapped or badly escaped, and were made one JSON object.")
	SplitCharacter  = define("split_character", "A character was split between two chunks, and was joined.")
)
