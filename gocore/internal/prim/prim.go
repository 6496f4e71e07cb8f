// Package prim holds the building blocks that the CPU forms of several algorithms share.
package prim
