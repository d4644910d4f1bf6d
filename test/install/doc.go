// Package install tests what users install: the chart, with its rights and its admission policy, and the image.
package install
