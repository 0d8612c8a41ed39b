package repair

// These are the repairs of a request.
var (
	JoinedTurns      = define("joined_turns", "Two messages in a row had the same role, and were joined.")
	PairedCalls      = define("paired_calls", "A call lacked its result or a result its call, and the history was put in order.")
	StrictHistory    = define("strict_history", "The history was rearranged for a chat template that refuses its usual form.")
	CallIDs          = define("call_ids", "The ids of earlier calls were put in the form that the model needs.")
	BlankText        = define("blank_text", "Blank text, which the model refuses, was left out or replaced by a note.")
	MissingReasoning = define("missing_reasoning", "Another model's turns were given the reasoning field that this one needs.")
	RequestOptions   = define("request_options", "The request had options that were meant for another model, and was translated for this one.")
	ToolRenamed      = define("tool_renamed", "A tool's name was too long or illegal for the provider, which was shown another.")
	Schema           = define("schema", "A schema had keywords that the model's server refuses, and was relaxed.")
	ForcedCall       = define("forced_call", "The model cannot be forced to call a tool, so it was told to.")
	PDFText          = define("pdf_text", "The model cannot read a PDF, and was given its text.")
	ImageDescribed   = define("image_described", "The model cannot see, and was given the vision model's description of an image.")
	ImageConverted   = define("image_converted", "An image was converted to a format or a size that the model can read.")
	MediaLeftOut     = define("media_left_out", "An image or a PDF could not be read for the model, which was given a note.")
)
