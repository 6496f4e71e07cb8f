//go:build !amd64

package network

func fastestKernels() kernels { return portable }
