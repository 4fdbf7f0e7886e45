// Package tests tries the built command as its users do, with real processes and real servers.
// CAVITY_LONG=1 runs the long forms.
package tests
