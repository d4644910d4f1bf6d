package slack_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"towline/bot/slack"
	"towline/config"
	"towline/test/slackfake"
)

func postingTo(channel string) config.Config {
	configuration := config.Default()
	configuration.Slack.Channel = channel
	return configuration
}

func TestASoundSetUpPassesAndPostsNothing(t *testing.T) {
	for _, channel := range []string{slackfake.Deploys, "#deploys"} {
		fake, _ := unhurried(t, slackfake.Options{Config: postingTo(channel)})
		for _, variable := range fake.Environment() {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, strings.TrimSuffix(value, "/")+"\n")
		}
		checks := slack.New(slack.FromEnvironment(postingTo(channel), nil)).Checks(t.Context())
		if len(checks) != 4 || slices.ContainsFunc(checks, func(c slack.Check) bool { return c.Err != nil || c.Found == "" }) {
			t.Errorf("%s: %v", channel, checks)
		}
		if len(fake.Messages()) > 0 || fake.Connections() > 0 {
			t.Error("checking left a trace")
		}
	}
}

func TestEachFaultInTheSetUpGivesOneLineWithItsCure(t *testing.T) {
	in := func(channel string) func(*slack.Options) {
		return func(o *slack.Options) { o.Config.Slack.Channel = channel }
	}
	for name, c := range map[string]struct {
		installedFor string
		spoil        func(*slack.Options)
		want         []string
	}{
		"no bot token":    {"", func(o *slack.Options) { o.BotToken = "" }, []string{"SLACK_BOT_TOKEN is not set", "OAuth & Permissions"}},
		"wrong bot token": {"", func(o *slack.Options) { o.BotToken = "xoxb-s3cret" }, []string{"SLACK_BOT_TOKEN", "invalid_auth", "OAuth & Permissions"}},
		"not a token":     {"", func(o *slack.Options) { o.BotToken = "s3cret" }, []string{"does not start with xoxb-"}},
		"user token":      {"", func(o *slack.Options) { o.BotToken = "xoxp-s3cret" }, []string{"holds a user token"}},
		"swapped tokens":  {"", func(o *slack.Options) { o.BotToken, o.AppToken = o.AppToken, o.BotToken }, []string{"holds an app-level token"}},
		"wrong app token": {"", func(o *slack.Options) { o.AppToken = "xapp-s3cret" }, []string{"SLACK_APP_TOKEN", "invalid_auth", "connections:write"}},
		"no signing secret": {"", func(o *slack.Options) { o.Config.Slack.Mode, o.SigningSecret = "http", "" },
			[]string{"SLACK_SIGNING_SECRET is not set"}},
		"scope for email": {"", func(o *slack.Options) { o.Config.Access.Email.Domains = []string{"example.com"} },
			[]string{"users:read.email (to map people by email address)", "reinstall"}},
		"scope for a name":  {slackfake.Deploys, in("#deploys"), []string{"channels:read", "reinstall"}},
		"unknown name":      {"", in("#deplyos"), []string{"#deplyos was not found", "/invite @towline"}},
		"unknown ID":        {slackfake.Deploys, in("C0NOWHERE"), []string{"C0NOWHERE was not found"}},
		"not a member":      {"", in("#outside"), []string{"not in the Slack channel #outside", "/invite @towline"}},
		"not a member (ID)": {slackfake.Deploys, in("C0OUTSIDE"), []string{"not in the Slack channel C0OUTSIDE"}},
		"archived":          {"", in("#old"), []string{"#old is archived"}},
	} {
		t.Run(name, func(t *testing.T) {
			fake, _ := unhurried(t, slackfake.Options{Config: postingTo(c.installedFor)})
			fake.SetChannel(slackfake.Channel{ID: "C0OUTSIDE", Name: "outside", WithoutBot: true})
			fake.SetChannel(slackfake.Channel{ID: "C0OLD", Name: "old", Archived: true})
			options := fake.ClientOptions()
			options.Config.Slack.Channel = slackfake.Deploys
			c.spoil(&options)
			err := slack.New(options).Verify(t.Context())
			fake.TakeViolations()
			if err == nil || errors.Is(err, slack.ErrUnreachable) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "s3cret") {
				t.Fatalf("got %v", err)
			}
			wantAll(t, err.Error(), c.want...)
		})
	}
}

func TestAnOutageIsNotBlamedOnTheSetUp(t *testing.T) {
	fake, client := unhurried(t, slackfake.Options{})
	fake.GoAway()
	if err := client.Verify(t.Context()); !errors.Is(err, slack.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestOneTeamsLostChannelDoesNotStopTheBot(t *testing.T) {
	configuration := postingTo(slackfake.Deploys)
	configuration.Routes = []config.Route{{Channel: "#gone"}}
	_, client := unhurried(t, slackfake.Options{Config: configuration})
	must(t, client.Verify(t.Context()))
	if checks := client.Checks(t.Context()); checks[len(checks)-1].Err == nil {
		t.Errorf("no check reports the channel: %v", checks)
	}
}

func TestManyChannelsDoNotHoldUpTheStart(t *testing.T) {
	configuration := postingTo(slackfake.Deploys)
	for n := range 100 {
		configuration.Routes = append(configuration.Routes, config.Route{Channel: fmt.Sprintf("C0TEAM%03d", n)})
	}
	fake, client := unhurried(t, slackfake.Options{Config: configuration})
	must(t, client.Verify(t.Context()))
	if calls := len(fake.Requests("conversations.history", "conversations.info")); calls != 10 {
		t.Errorf("the start asked about %d channels, want 10", calls)
	}
}
