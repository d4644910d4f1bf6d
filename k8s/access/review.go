package access

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"towline/k8s/cluster"
)

// reviewTimeout keeps a cluster that hangs from holding up a command.
const reviewTimeout = 10 * time.Second

// Reviewer asks each cluster's own RBAC about other people. It remembers nothing, so a revoked binding counts at once.
type Reviewer struct{ Clusters cluster.Set }

// Allowed answers a question about an identity.
func (r Reviewer) Allowed(ctx context.Context, who Identity, question Question) (bool, error) {
	conn, err := r.Clusters.Named(question.Cluster)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	review, err := conn.Core.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: who.User, Groups: who.Groups, ResourceAttributes: question.attributes()},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("cluster %s could not check your rights: %w", conn.Name, err)
	}
	return review.Status.Allowed, nil
}

// Self asks about whoever the connection's own credentials belong to.
type Self struct{ Connection *cluster.Connection }

// Allowed answers a question about the connection's user, whatever identity is given.
func (s Self) Allowed(ctx context.Context, _ Identity, question Question) (bool, error) {
	review, err := s.Connection.Core.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: question.attributes()},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("cluster %s could not check your rights: %w", s.Connection.Name, err)
	}
	return review.Status.Allowed, nil
}

// Identity asks the API server who the connection's user is.
func (s Self) Identity(ctx context.Context) (Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	review, err := s.Connection.Core.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return Identity{}, err
	}
	return Identity{User: review.Status.UserInfo.Username, Groups: review.Status.UserInfo.Groups}, nil
}

func (q Question) attributes() *authorizationv1.ResourceAttributes {
	return &authorizationv1.ResourceAttributes{
		Verb: q.Verb, Group: q.Group, Resource: q.Resource, Subresource: q.Subresource, Namespace: q.Namespace, Name: q.Name,
	}
}
