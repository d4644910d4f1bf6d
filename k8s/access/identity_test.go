package access_test

import (
	"strings"
	"testing"

	"towline/config"
	"towline/k8s/access"
)

func TestWhoASlackMemberIsInKubernetes(t *testing.T) {
	rules := config.Access{
		Users: []config.UserMapping{
			{SlackID: "UMAPPED", User: "ana", Groups: []string{"sre"}},
			{SlackID: "UEMPTY", User: " "}, {SlackID: "USYSTEM", User: "system:kube-scheduler"},
		},
		Email:  config.EmailMapping{Domains: []string{"Shops.example"}, Prefix: "oidc:", Groups: []string{"staff"}},
		Groups: []config.GroupMapping{{SlackID: "SONCALL", Groups: []string{"on-call", "sre"}}, {SlackID: "SROOT", Groups: []string{"system:masters"}}},
	}
	const unmapped, refused = "slack:U1 slack:members", "refused"
	for _, c := range []struct{ id, email, group, want string }{
		{"U1", "", "", unmapped},
		{"UMAPPED", "ana@shops.example", "", "ana slack:members sre"},
		{"UMAPPED", "", "SONCALL", "ana on-call slack:members sre"},
		{"U1", "ben@shops.example", "", "oidc:ben@shops.example slack:members staff"},
		{"U1", "Ben@SHOPS.example", "", "oidc:Ben@SHOPS.example slack:members staff"},
		{"U1", "ben@mail.shops.example", "", unmapped},
		{"U1", "ben@shops.example.org", "", unmapped},
		{"U1", "ben@workshops.example", "", unmapped},
		{"U1", "ben@ſhops.example", "", unmapped},
		{"U1", "ben@shops.example@other.example", "", unmapped},
		{"U1", "@shops.example", "", unmapped},
		{"U1", "", "SUNLISTED", unmapped},
		{"U1", "", "SROOT", refused},
		{"UEMPTY", "", "", refused},
		{"USYSTEM", "", "", refused},
		{"", "ben@shops.example", "", refused},
	} {
		got := refused
		if identity, err := access.Map(rules, c.id, c.email, []string{c.group}); err == nil {
			got = identity.User + " " + strings.Join(identity.Groups, " ")
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	rules.Email.Prefix = ""
	if identity, err := access.Map(rules, "U1", "system:admin@shops.example", nil); err == nil {
		t.Errorf("an address became %+v", identity)
	}
}
