package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// singleValue is a flag's value that refuses a second, different one, which would silently replace the first.
type singleValue struct {
	pflag.Value
	given *string
}

func (v *singleValue) Set(typed string) error {
	if v.given != nil && *v.given != typed {
		return fmt.Errorf("it takes one value, and was given %q already", *v.given)
	}
	v.given = &typed
	return v.Value.Set(typed)
}

// refuseRepeatedFlags makes each of a command's own flags take one value, unless it is a list or a switch.
func refuseRepeatedFlags(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_, isList := flag.Value.(pflag.SliceValue)
		if !isList && flag.NoOptDefVal == "" {
			flag.Value = &singleValue{Value: flag.Value}
		}
	})
}
