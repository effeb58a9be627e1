package specimen

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const pageLimit = 500

// paging lists in pages.
func paging(l *loop) {
	l.fetch = func(ctx context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
		var earlier []unstructured.Unstructured
		for options.Limit = pageLimit; ; {
			page, err := l.client.List(ctx, options)
			if err != nil {
				return nil, err
			}
			page.Items = append(earlier, page.Items...)
			if earlier, options.Continue = page.Items, page.GetContinue(); options.Continue == "" {
				return page, nil
			}
		}
	}
}
