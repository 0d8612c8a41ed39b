package main

import (
	"encoding/json"
	"net/http"

	"github.com/spf13/cobra"
)

// editSetting replaces the setting at a path by what change makes of it, unless someone
// else changes it meanwhile. It returns the admin API's answer.
func editSetting[T any](cmd *cobra.Command, r *remote, path string, change func(*T) error) (json.RawMessage, error) {
	client, err := r.client()
	if err != nil {
		return nil, err
	}
	response, err := client.Do(cmd.Context(), http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var value T
	if err := json.NewDecoder(response.Body).Decode(&value); err != nil {
		return nil, err
	}
	if err := change(&value); err != nil {
		return nil, err
	}
	var raw json.RawMessage
	err = client.IfMatch(response.Header.Get("ETag")).Call(cmd.Context(), http.MethodPut, path, value, &raw)
	return raw, err
}
