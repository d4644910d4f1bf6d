package slackfake_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"towline/test/slackfake"
)

// These tests use slack-go alone. They show that the stand-in would catch a careless bot.

func start(t *testing.T, options slackfake.Options) (*slackfake.Server, *slack.Client) {
	t.Helper()
	fake := slackfake.New(t, options)
	return fake, slack.New(slackfake.BotToken, slack.OptionAPIURL(fake.APIURL()), slack.OptionAppLevelToken(slackfake.AppToken))
}

func send(api *slack.Client, options ...slack.MsgOption) (string, error) {
	_, ts, err := api.PostMessage(slackfake.Deploys, append(options, slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())...)
	return ts, err
}

func say(text string) slack.MsgOption { return slack.MsgOptionText(text, false) }

func section(text string) slack.Block {
	return slack.NewSectionBlock(&slack.TextBlockObject{Type: slack.MarkdownType, Text: text}, nil, nil)
}

func button(id, label string) slack.BlockElement {
	return slack.NewButtonBlockElement(id, "value", &slack.TextBlockObject{Type: slack.PlainTextType, Text: label})
}

func TestWhatSlackWouldRefuse(t *testing.T) {
	fake, api := start(t, slackfake.Options{Speedup: slackfake.Unhurried})
	blocks := func(n int, block slack.Block) slack.MsgOption {
		return slack.MsgOptionBlocks(slices.Repeat([]slack.Block{block}, n)...)
	}
	chart := &slack.DataVisualizationBlock{Type: slack.MBTDataVisualization, Title: "t", Chart: slack.NewDataVisualizationBarChart(
		slack.NewDataVisualizationAxisConfig("a"), slack.NewDataVisualizationDataSeries("s", slack.NewDataVisualizationDataPoint("a", 1)))}
	for want, content := range map[string]slack.MsgOption{
		"no_text":                       say(""),
		"msg_too_long":                  say(strings.Repeat("é", 2001)),
		"msg_blocks_too_long":           blocks(5, section(strings.Repeat("x", 3000))),
		"no more than 50 items":         blocks(51, section("x")),
		"no more than 2 items":          blocks(3, chart),
		"less than 3001 characters":     blocks(1, section(strings.Repeat("x", 3001))),
		"more than 0 characters":        blocks(1, section("")),
		"less than 76 characters":       blocks(1, slack.NewActionBlock("", button("a", strings.Repeat("x", 76)))),
		`"a" already exists`:            blocks(1, slack.NewActionBlock("", button("a", "A"), button("a", "B"))),
		`"same" already exists`:         blocks(2, slack.NewActionBlock("same", button("a", "A"))),
		"unsupported type: markdown":    blocks(1, slack.NewMarkdownBlock("", "x")),
		"must provide at least 1 items": blocks(1, slack.NewRichTextBlock("")),
	} {
		_, err := send(api, content)
		if violations := fmt.Sprint(fake.TakeViolations()); err == nil || !strings.Contains(violations, want) {
			t.Errorf("want %s; got %v and %.300s", want, err, violations)
		}
	}
	if len(fake.Messages()) > 0 {
		t.Errorf("Slack holds:\n%s", fake.Transcript())
	}
}

func TestWhatWouldPingOrLink(t *testing.T) {
	fake, api := start(t, slackfake.Options{Speedup: slackfake.Unhurried})
	for want, content := range map[string]slack.MsgOption{
		"[@channel]":               say("```<!channel>```"),
		"[@here]":                  slack.MsgOptionBlocks(section("hello @here")),
		"[https://example.com/]":   say("see https://example.com/"),
		"[@U0ANA https://a.test/]": slack.MsgOptionBlocks(section("<@U0ANA> <https://a.test/|here>")),
		"[]":                       say("&lt;!channel&gt; @here"),
	} {
		ts, err := send(api, content)
		if err != nil {
			t.Fatal(err)
		}
		if got := fake.Wait(t, func(m slackfake.Message) bool { return m.TS == ts }).Live; fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestQuietMistakesAreViolations(t *testing.T) {
	fake, api := start(t, slackfake.Options{Scopes: []string{"chat:write"}})
	root, _ := send(api, say("root"), slack.MsgOptionMetadata(slack.SlackMetadata{EventType: "with.dot"}))
	_, _ = api.PostEphemeral(slackfake.Deploys, slackfake.Ana, say("unseen"), slack.MsgOptionTS(root))
	_, _, _ = api.PostMessage(slackfake.Deploys, say("unfurls"))
	_, _ = api.GetUserInfo(slackfake.Ana)
	got := fake.TakeViolations()
	for i, want := range []string{"with.dot", "never shown", "fetch the message's links", "missing_scope users:read"} {
		if len(got) != 4 || !strings.Contains(got[i], want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
}

func TestPostingTooFastIsLimited(t *testing.T) {
	_, api := start(t, slackfake.Options{})
	var err error
	sent := 0
	for ; err == nil && sent < 200; sent++ {
		_, err = send(api, say("again"))
	}
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); !ok || limited.RetryAfter != time.Second || sent < 8 {
		t.Errorf("after %d posts: %v", sent, err)
	}
}

func TestTheHookRunsBeforeTheBotHears(t *testing.T) {
	fake, api := start(t, slackfake.Options{})
	ctx, kill := context.WithCancel(t.Context())
	dead := make(chan struct{})
	fake.OnAccepted(func(slackfake.Message) { kill(); <-dead })
	_, _, err := api.PostMessageContext(ctx, slackfake.Deploys, say("card"), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	close(dead)
	if !errors.Is(err, context.Canceled) || len(fake.Threads()) != 1 {
		t.Errorf("got %v; Slack holds:\n%s", err, fake.Transcript())
	}
}

func TestAShutEntranceHasNothingLeftToDo(t *testing.T) {
	fake := slackfake.New(t, slackfake.Options{})
	address, shut := fake.Entrance()
	api, hooked := slack.New(slackfake.BotToken, slack.OptionAPIURL(address)), make(chan struct{})
	var hookEnded atomic.Bool
	fake.OnAccepted(func(slackfake.Message) {
		close(hooked)
		time.Sleep(50 * time.Millisecond)
		hookEnded.Store(true)
	})
	go func() { _, _ = send(api, say("before")) }()
	<-hooked
	fake.OnAccepted(nil)
	if shut(); !hookEnded.Load() {
		t.Error("it was shut while a hook ran")
	}
	if _, err := send(api, say("after")); err == nil || len(fake.Threads()) != 1 {
		t.Errorf("got %v; Slack holds:\n%s", err, fake.Transcript())
	}
}

// connect gives the envelopes that one more connection receives. It acknowledges none.
func connect(t *testing.T, fake *slackfake.Server, api *slack.Client) <-chan socketmode.Request {
	t.Helper()
	before, socket, envelopes := fake.Connections(), socketmode.New(api), make(chan socketmode.Request, 100)
	go func() { _ = socket.RunContext(t.Context()) }()
	go func() {
		for {
			select {
			case event := <-socket.Events:
				if event.Request != nil && event.Request.EnvelopeID != "" {
					envelopes <- *event.Request
				}
			case <-t.Context().Done():
				return
			}
		}
	}()
	fake.WaitUntil(t, "a connection", func() bool { return fake.Connections() > before })
	return envelopes
}

func TestAnUnacknowledgedEventComesAgainButASlashCommandDoesNot(t *testing.T) {
	fake, api := start(t, slackfake.Options{AckDeadline: 20 * time.Millisecond, RetryDelays: make([]time.Duration, 3)})
	envelopes := connect(t, fake, api)
	fake.As(slackfake.Ana).Slash(slackfake.Deploys, "status")
	fake.As(slackfake.Ana).Say(slackfake.Deploys, "hello")
	fake.WaitDelivered(t)
	var got []string
	for range 5 {
		envelope := <-envelopes
		got = append(got, fmt.Sprint(envelope.Type, envelope.RetryAttempt))
	}
	if want := "[slash_commands0 events_api0 events_api1 events_api2 events_api3]"; fmt.Sprint(got) != want || !strings.Contains(fake.Transcript(), "did not respond") {
		t.Errorf("got %v; Slack holds:\n%s", got, fake.Transcript())
	}
}

func TestAMentionIsTwoEventsAndEachGoesToOneConnection(t *testing.T) {
	fake, api := start(t, slackfake.Options{AckDeadline: time.Hour})
	first, second := connect(t, fake, api), connect(t, fake, api)
	fake.As(slackfake.Ana).Say(slackfake.Deploys, "@towline why a.example.org")
	one, other := string((<-first).Payload), string((<-second).Payload)
	if strings.Contains(one, "app_mention") == strings.Contains(other, "app_mention") || !strings.Contains(one, "http://a.example.org|a.example.org") {
		t.Errorf("got %s and %s", one, other)
	}
}
