// Package chaos tests the whole bot under faults and storms. Every fault is made inside the test's own lab and stand-in.
package chaos
