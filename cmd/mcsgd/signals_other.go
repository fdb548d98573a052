//go:build !unix

package main

import "syscall"

// warningSignal does not exist here.
const warningSignal = syscall.Signal(0)
