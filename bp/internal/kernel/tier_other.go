//go:build !amd64

package kernel

func vectorTiers() []*Tier { return nil }
