//go:build unix

package main

import "syscall"

// warningSignal is what a scheduler sends before a time limit.
const warningSignal = syscall.SIGUSR1
