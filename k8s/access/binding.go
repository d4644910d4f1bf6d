package access

import (
	"fmt"
	"regexp"
	"strings"
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// Binding gives the YAML of a Role and a RoleBinding that would answer the question with yes for a user, and allow
// nothing else. For a question about all namespaces they are a ClusterRole and a ClusterRoleBinding.
func Binding(user string, question Question) string {
	name := "towline-" + question.Verb + "-" + strings.ReplaceAll(question.RuleResource(), "/", "-")
	role, place := "ClusterRole", ""
	if question.Namespace != "" {
		role, place = "Role", ", namespace: "+question.Namespace
	}
	holder := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(user), "-"), "-")
	return fmt.Sprintf(`apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]s
metadata: {name: %[2]s%[3]s}
rules:
  - {apiGroups: [%[4]q], resources: [%[5]s], verbs: [%[6]s]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: %[1]sBinding
metadata: {name: %[2]s-%[7]s%[3]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[2]s}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: %[8]q}`,
		role, name, place, question.Group, question.RuleResource(), question.Verb, holder, user)
}
