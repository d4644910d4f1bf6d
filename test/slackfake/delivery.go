package slackfake

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// The kinds of envelope.
const (
	event        = "events_api"
	slashCommand = "slash_commands"
	interaction  = "interactive"
)

// inbound is what goes from Slack to the bot.
type inbound struct {
	tickets    map[string]bool
	sockets    []*socket
	turn       int
	awaited    map[string]chan struct{}
	requestURL string
	twice      bool
	latest     []delivery
	underWay   int
	latencies  []time.Duration
}

type delivery struct {
	kind    string
	payload object
	// lost tells the person that the bot never acknowledged it.
	lost func()
}

// DeliverTo switches to HTTP mode: payloads go to this address, signed, and no longer over a socket.
func (s *Server) DeliverTo(requestURL string) {
	defer s.change()()
	s.requestURL = requestURL
}

// DeliverTwice makes every payload from now on arrive twice.
func (s *Server) DeliverTwice(twice bool) {
	defer s.lock()()
	s.twice = twice
}

// Redeliver sends the payloads of what was last typed or clicked again, as Slack does when it missed the acknowledgement.
func (s *Server) Redeliver() {
	unlock := s.lock()
	latest := s.latest
	unlock()
	for _, d := range latest {
		s.send(d, 1)
	}
}

// AckLatencies lists how long the bot took to acknowledge each payload that a person caused.
func (s *Server) AckLatencies() []time.Duration {
	defer s.lock()()
	return slices.Clone(s.latencies)
}

// WaitDelivered returns once every payload so far has been acknowledged or given up.
func (s *Server) WaitDelivered(t T) {
	t.Helper()
	s.WaitUntil(t, "acknowledgements", func() bool {
		defer s.lock()()
		return s.underWay == 0
	})
}

func (s *Server) noteAck(latency time.Duration) {
	defer s.lock()()
	s.latencies = append(s.latencies, latency)
}

func (s *Server) deliver(deliveries ...delivery) {
	unlock := s.lock()
	s.latest = deliveries
	twice := s.twice
	unlock()
	for _, d := range deliveries {
		s.send(d, 0)
		if twice {
			s.send(d, 0)
		}
	}
}

// send makes one attempt, and for an event the later ones too. A slash command or a click is never sent again.
func (s *Server) send(d delivery, attempt int) {
	unlock := s.lock()
	s.underWay++
	unlock()
	acknowledged := s.attempt(d, attempt)
	go func() {
		defer func() {
			defer s.change()()
			s.underWay--
		}()
		for ; !acknowledged(); acknowledged = s.attempt(d, attempt) {
			if d.kind != event {
				d.lost()
				return
			}
			if attempt >= len(s.options.RetryDelays) {
				return
			}
			select {
			case <-time.After(s.options.RetryDelays[attempt]):
				attempt++
			case <-s.lifetime.Done():
				return
			}
		}
	}()
}

func (s *Server) attempt(d delivery, attempt int) (acknowledged func() bool) {
	unlock := s.lock()
	requestURL, away := s.requestURL, s.faults.away
	unlock()
	if requestURL == "" {
		return s.overSocket(d, attempt)
	}
	ok := !away && s.overHTTP(requestURL, d, attempt)
	return func() bool { return ok }
}

// overHTTP reports whether the payload needs no further attempt.
func (s *Server) overHTTP(requestURL string, d delivery, attempt int) bool {
	ctx, cancel := context.WithTimeout(s.lifetime, s.options.AckDeadline)
	defer cancel()
	contentType, body := d.httpBody()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, requestURL, bytes.NewReader(body))
	if err != nil {
		return false
	}
	request.Header = Sign(body, time.Now())
	request.Header.Set("Content-Type", contentType)
	if attempt > 0 {
		request.Header.Set("X-Slack-Retry-Num", strconv.Itoa(attempt))
		request.Header.Set("X-Slack-Retry-Reason", "http_timeout")
	}
	sent := time.Now()
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	_ = answer.Body.Close()
	if answer.StatusCode/100 != 2 {
		return answer.Header.Get("X-Slack-No-Retry") == "1"
	}
	s.noteAck(time.Since(sent))
	return true
}

func (d delivery) httpBody() (contentType string, body []byte) {
	form := url.Values{}
	switch d.kind {
	case event:
		return "application/json", encode(d.payload)
	case interaction:
		form.Set("payload", string(encode(d.payload)))
	default:
		for field, value := range d.payload {
			form.Set(field, fmt.Sprint(value))
		}
	}
	return "application/x-www-form-urlencoded", []byte(form.Encode())
}

// Sign gives the headers with which Slack would send a body at that time.
func Sign(body []byte, at time.Time) http.Header {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(SigningSecret))
	mac.Write(append([]byte("v0:"+timestamp+":"), body...))
	return http.Header{"X-Slack-Request-Timestamp": {timestamp}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))}}
}

// echo hands the bot its own post, as Slack does. Nothing waits for the acknowledgement.
func (s *Server) echo(m Message) {
	unlock := s.lock()
	deliveries, id := s.events(&m, s.wire(&m, true)), s.nextID("E")
	unlock()
	if m.OnlyFor != "" || len(deliveries) == 0 {
		return
	}
	if c := s.nextSocket(); c != nil {
		_ = c.send(object{"type": event, "envelope_id": id, "payload": deliveries[0].payload})
	}
}
