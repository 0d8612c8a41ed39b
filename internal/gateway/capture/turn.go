package capture

import "time"

// Summary is what is known of a captured turn without reading it. It holds nothing of the prompt or the answer.
type Summary struct {
	ID      string    `json:"id" doc:"The request's ID, which is also its receipt's."`
	Time    time.Time `json:"time"`
	Expires time.Time `json:"expires"`
	Team    string    `json:"team,omitempty"`
	Client  string    `json:"client"`
	Key     string    `json:"key"`
	Dialect string    `json:"dialect"`
	Model   string    `json:"model,omitempty" doc:"The model that was last sent the request."`
	Status  int       `json:"http_status"`
	ByAdmin bool      `json:"by_administrator" doc:"If an administrator asked for it, the key's holder cannot delete it."`
	Bytes   int64     `json:"stored_bytes"`
}

// Turn is a request and all that came of it.
type Turn struct {
	Summary
	Headers map[string]string `json:"headers" doc:"Those of the request's headers that can change its answer, and User-Agent. No credential is kept."`
	Request Body              `json:"request" doc:"As it was received."`
	Tries   []Try             `json:"tries" doc:"Each call to a model, in order."`
	Answer  Body              `json:"answer" doc:"As the client was sent it."`
}

// Try is one call to a model.
type Try struct {
	Model    string `json:"model"`
	Path     string `json:"path"`
	Request  Body   `json:"request" doc:"As it was sent."`
	Status   int    `json:"http_status,omitempty" doc:"Left out if no response came."`
	Response Body   `json:"response" doc:"As the model's server wrote it, before any repair."`
}

// Body is the body of a request or a response: JSON, or a stream of events.
type Body struct {
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty" doc:"Set if only its start was kept."`
}

// Loss is a turn that should have been kept, and was not.
type Loss struct {
	Time  time.Time `json:"time"`
	Cause string    `json:"cause"`
}
