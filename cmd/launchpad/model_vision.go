package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"launchpad/internal/route"
)

func newModelVision(r *remote) *cobra.Command {
	var off bool
	cmd := &cobra.Command{
		Use: "vision [NAME]", Short: "Show or choose the model that describes images for models that cannot see", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := optionalArg(args, 0)
			switch {
			case off && name != "":
				return errors.New("give a model's name or --off, not both")
			case off || name != "":
				return show(cmd, r, "PUT /vision", route.Vision{Model: name}, printVisionModel)
			}
			return show(cmd, r, "GET /vision", nil, printVisionModel)
		},
	}
	cmd.Flags().BoolVar(&off, "off", false, "describe no images")
	return cmd
}

func printVisionModel(w io.Writer, vision route.Vision) {
	if vision.Model == "" {
		fmt.Fprintln(w, "There is no vision model, so a model that cannot see is told that an image was left out.")
		return
	}
	fmt.Fprintf(w, "%s describes images for the models that cannot see.\n", vision.Model)
}
