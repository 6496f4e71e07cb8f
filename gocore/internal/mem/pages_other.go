//go:build !linux

package mem

// PreferHugePages does nothing here.
func PreferHugePages([]byte) {}
