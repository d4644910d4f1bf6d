package slackfake_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"towline/test/slackfake"
)

func fetch(t *testing.T, address string, form url.Values, site string) (int, string) {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form.Encode()))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Sec-Fetch-Site", site)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return answer.StatusCode, string(body)
}

func TestThePageShowsAnEphemeralMessageOnlyToItsReader(t *testing.T) {
	fake, api := start(t, slackfake.Options{})
	if _, err := api.PostEphemeral(slackfake.Deploys, slackfake.Ana, say("for one")); err != nil {
		t.Fatal(err)
	}
	for _, user := range []string{slackfake.Ana, slackfake.Ben} {
		if _, state := fetch(t, fake.URL()+"state?user="+user, nil, "same-origin"); strings.Contains(state, "for one") != (user == slackfake.Ana) {
			t.Errorf("%s sees %s", user, state)
		}
	}
}

func TestTypingOnThePage(t *testing.T) {
	fake, api := start(t, slackfake.Options{})
	root, _ := send(api, say("card"))
	for _, c := range []struct {
		text, site string
		status     int
	}{
		{"reset", "same-origin", http.StatusOK},
		{"/flux reset", "same-origin", http.StatusBadRequest},
		{"suspend", "cross-site", http.StatusForbidden},
	} {
		form := url.Values{"user": {slackfake.Ben}, "channel": {slackfake.Deploys}, "ts": {root}, "text": {c.text}}
		if status, body := fetch(t, fake.URL()+"act", form, c.site); status != c.status {
			t.Errorf("%s: got %d %s", c.text, status, body)
		}
	}
	if got := fake.Threads()[0].String(); got != "U0TOWLINE: card\n  └ U0BEN: reset" {
		t.Errorf("got %s", got)
	}
}
