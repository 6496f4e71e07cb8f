//go:build !linux

package mem

import "math"

func roomFor(int) room { return room{bytes: math.MaxInt} }

func resident(uintptr) bool { return true }
