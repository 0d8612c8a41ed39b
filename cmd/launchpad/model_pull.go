package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"launchpad/engine/deploy"
	"launchpad/internal/app/starter"
)

func newModelPull(r *remote) *cobra.Command {
	var engineName string
	cmd := &cobra.Command{
		Use:   "pull SOURCE",
		Short: "Download a model from the hub or the catalog, and print its path",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var job deploy.PullJob
			if err := r.call(cmd, "POST /pulls", map[string]string{"source": args[0], "engine": engineName}, &job); err != nil {
				return err
			}
			job, err := followPull(cmd, r, job)
			switch {
			case err != nil:
				return err
			case job.State == deploy.PullFailed:
				return errors.New(job.Cause)
			case r.json:
				return json.NewEncoder(cmd.OutOrStdout()).Encode(job)
			}
			fmt.Fprintln(cmd.OutOrStdout(), job.Path)
			return nil
		},
	}
	cmd.Flags().StringVar(&engineName, "engine", "", "the `ENGINE` whose format to pull: vllm, sglang or llamacpp")
	return cmd
}

// followPull shows a download's progress, and returns the job once it has ended.
func followPull(cmd *cobra.Command, r *remote, job deploy.PullJob) (deploy.PullJob, error) {
	bar := starter.NewBar(cmd.ErrOrStderr())
	defer bar.End()
	err := pollUntil(cmd, func() (bool, error) {
		var list struct{ Pulls []deploy.PullJob }
		if err := r.call(cmd, "GET /pulls", nil, &list); err != nil {
			return false, err
		}
		i := slices.IndexFunc(list.Pulls, func(j deploy.PullJob) bool { return j.Source == job.Source && j.Engine == job.Engine })
		if i < 0 {
			return false, errors.New("the daemon was restarted; pull again to resume")
		}
		job = list.Pulls[i]
		bar.Set(job.DoneBytes, job.TotalBytes)
		return job.State != deploy.Pulling, nil
	})
	return job, err
}
