package main

import (
	"errors"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"towline/bot/terminal"
	"towline/config"
)

func newCheckConfigCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check-config FILE",
		Short: "Check a configuration file, and print it with its defaults",
		Long:  "Check a configuration file, and print it with its defaults filled in. A FILE of - is standard input.",
		Example: "  towline check-config towline.yaml -o json\n" +
			"  towline check-config towline.yaml --route hr/shop/cart --impact down",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("check-config takes one file, or - for standard input")
			}
			return nil
		},
	}
	format, question := addOutputFlag(command), addRouteFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		configuration, err := readConfig(command, args[0])
		if err != nil {
			return err
		}
		for _, warning := range configuration.Warnings() {
			command.PrintErrln("warning:", warning)
		}
		if question.asked(command) {
			return question.answer(command, configuration, *format)
		}
		if *format == asJSON {
			return printJSON(command.OutOrStdout(), configuration)
		}
		text, err := yaml.Marshal(configuration)
		if err == nil {
			_, err = command.OutOrStdout().Write(text)
		}
		return err
	}
	return command
}

// readConfig prints every fault of a file, where other commands name the first.
func readConfig(command *cobra.Command, path string) (configuration config.Config, err error) {
	if path == "-" {
		configuration, err = config.Read("standard input", command.InOrStdin())
	} else {
		configuration, err = config.Load(path)
	}
	if faults, ok := errors.AsType[config.Faults](err); ok {
		for _, fault := range faults {
			command.PrintErrln(terminal.Line(fault.String()))
		}
		return configuration, statusBadInput
	}
	if err != nil {
		return configuration, badInput(err)
	}
	return configuration, nil
}
