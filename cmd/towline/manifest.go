package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"towline/bot/slack"
)

func newManifestCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "manifest",
		Short: "Print the Slack app's manifest, and the link that creates the app",
		Long: "Print the Slack app's manifest, with the least scopes that the configuration needs, and the link that creates the app.\n" +
			"With -o json, the link goes to standard error.",
		Example: "  towline manifest\n  towline manifest --config towline.yaml --url https://towline.example.com",
		Args:    cobra.NoArgs,
	}
	format := addOutputFlag(command)
	path := command.Flags().String("config", "", "the configuration `file`, or - for standard input")
	address := command.Flags().String("url", "", "for HTTP mode, the https `address` at which Slack reaches Towline")
	command.RunE = func(command *cobra.Command, _ []string) error {
		configuration, err := readConfig(command, *path)
		if err != nil {
			return err
		}
		if *path == "" && *address != "" {
			configuration.Slack.Mode = "http"
		}
		requestURL, err := slackRequestURL(configuration.Slack.Mode, *address)
		if err != nil {
			return badInput(err)
		}
		manifest := slack.Manifest(configuration, requestURL)
		link, err := slack.CreationLink(manifest)
		if err != nil {
			return err
		}
		if *format == asJSON {
			command.PrintErrln(link)
			return printJSON(command.OutOrStdout(), manifest)
		}
		text, err := yaml.Marshal(manifest)
		if err == nil {
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s\n# Create the app from this manifest by opening:\n# %s\n", text, link)
		}
		return err
	}
	return command
}

func slackRequestURL(mode, address string) (string, error) {
	switch {
	case mode != "http" && address == "":
		return "", nil
	case mode != "http":
		return "", errors.New("--url is for HTTP mode: set slack.mode to http in the configuration, or leave out --url")
	case address == "":
		return "", errors.New("slack.mode is http, so Slack needs Towline's public address: add --url https://towline.example.com")
	}
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" {
		return "", errors.New("--url must be an https address, such as https://towline.example.com")
	}
	parsed.Path = strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), slack.EventsPath) + slack.EventsPath
	return parsed.String(), nil
}
