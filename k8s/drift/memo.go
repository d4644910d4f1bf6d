package drift

import "sync"

// memo keeps what was read without an error. Its zero value is ready.
type memo[K comparable, V any] struct {
	mu   sync.Mutex
	kept map[K]V
}

func (m *memo[K, V]) get(key K, read func() (V, error)) (V, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, known := m.kept[key]; known {
		return value, nil
	}
	value, err := read()
	if err == nil {
		if m.kept == nil {
			m.kept = map[K]V{}
		}
		m.kept[key] = value
	}
	return value, err
}
