package store

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Names lists the names of all the objects, without fetching their content.
func (c *Collection[T, P]) Names(ctx context.Context) ([]string, error) {
	var names []string
	for next := ""; ; {
		body, err := c.client.Get().AbsPath(c.Path()).Param("limit", "500").Param("continue", next).
			SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1").DoRaw(ctx)
		if err != nil {
			return nil, c.named(err)
		}
		var page metav1.PartialObjectMetadataList
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, fmt.Errorf("listing %s: %w", c.plural, err)
		}
		for i := range page.Items {
			names = append(names, page.Items[i].Name)
		}
		if next = page.Continue; next == "" {
			return names, nil
		}
	}
}
