//go:build !amd64

package spatial

var toPoints, toBoxes = portableToPoints, portableToBoxes
