//go:build !amd64

package hitgraph

var toPoints, toBoxes = portableToPoints, portableToBoxes
