// Package must shortens the steps of a test that only prepare it.
package must

// Get returns the value of a call that cannot fail unless the test is broken.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

// Do is Get for a call that returns only an error.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}
