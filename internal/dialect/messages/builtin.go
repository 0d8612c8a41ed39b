package messages

import (
	"bytes"

	"launchpad/internal/dialect"
	"launchpad/internal/dialect/span"
)

// A builtinTool is a tool that the client runs and Anthropic defines. Claude knows its
// schema from training, so a request does not carry it, and any other model must be shown it.
type builtinTool struct {
	// typePrefix starts the type of each version that has this schema.
	typePrefix          string
	description, schema string
}

// These are the arguments that the editor and the memory share.
const (
	viewArguments = `"path":{"type":"string","description":"The absolute path of the file or directory."},` +
		`"view_range":{"type":"array","items":{"type":"integer"},"description":"For view: the first and last line to show, from 1. A last line of -1 is the end of the file."},` +
		`"file_text":{"type":"string","description":"For create: the whole content of the file."},` +
		`"old_str":{"type":"string","description":"For str_replace: the text to replace. It must occur exactly once, white space included."},` +
		`"insert_line":{"type":"integer","description":"For insert: the line after which the text goes. 0 is the start of the file."},`
	// insertByNewStr is how the editor took the text to insert until its version of July 2025.
	insertByNewStr     = `"new_str":{"type":"string","description":"For str_replace: the replacement. For insert: the text to insert."}`
	insertByInsertText = `"new_str":{"type":"string","description":"For str_replace: the replacement."},` +
		`"insert_text":{"type":"string","description":"For insert: the text to insert."}`

	editorCommands    = `"view","create","str_replace","insert"`
	editorDescription = "Views, creates and edits text files. view shows a file with line numbers, or lists a directory. " +
		"create writes a whole file. str_replace replaces one exact piece of text. insert adds text after a line."
	undoDescription = editorDescription + " undo_edit reverts the last edit of a file."
)

func commandSchema(commands, arguments, required string) string {
	return `{"type":"object","properties":{"command":{"type":"string","enum":[` + commands + `]},` +
		viewArguments + arguments + `},"required":[` + required + `]}`
}

// builtinTools is searched in order, so an old version comes before its family.
var builtinTools = []builtinTool{
	{
		"bash_", "Runs a command in a bash shell. The shell's directory and variables last from one call to the next. It cannot run interactive programs.",
		`{"type":"object","properties":{"command":{"type":"string","description":"The command to run. It is required unless restart is true."},` +
			`"restart":{"type":"boolean","description":"Set this to true to restart the shell."}}}`,
	},
	{"text_editor_20241022", undoDescription, commandSchema(editorCommands+`,"undo_edit"`, insertByNewStr, `"command","path"`)},
	{"text_editor_20250124", undoDescription, commandSchema(editorCommands+`,"undo_edit"`, insertByNewStr, `"command","path"`)},
	{"text_editor_20250429", editorDescription, commandSchema(editorCommands, insertByNewStr, `"command","path"`)},
	{"text_editor_", editorDescription, commandSchema(editorCommands, insertByInsertText, `"command","path"`)},
	{
		"memory_20", "Keeps notes between conversations, as files under /memories. View that directory before you start a task, and record your progress there. " +
			editorDescription + " delete removes a file or directory, and rename moves one.",
		commandSchema(editorCommands+`,"delete","rename"`, insertByInsertText+`,"old_path":{"type":"string","description":"For rename: the present path."},`+
			`"new_path":{"type":"string","description":"For rename: the new path."}`, `"command"`),
	},
}

// builtin returns the function that stands for one of Anthropic's client tools, or nil if v is none that we know.
func (r reading) builtin(v, kind span.Value) *dialect.Tool {
	for _, b := range builtinTools {
		if bytes.HasPrefix(kind.Keyword(), []byte(b.typePrefix)) {
			r.AddPieces(v, 2) // The description and the schema are ours, and cost as much again.
			t := r.Function(v, span.Value{})
			t.Description = span.Text(b.description)
			t.Schema = dialect.Schema{Raw: []byte(b.schema)}
			return t
		}
	}
	return nil
}
