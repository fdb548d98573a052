package tally

// The channels of a tally of levels, which follows a method at every record but
// not between them. Each is a sum over the trials.
const (
	// SqError is ‖η‖².
	SqError = iota
	// ExcessLoss is an unbiased estimate of the objective less its minimum.
	ExcessLoss
	// LevelChannels counts the channels above.
	LevelChannels
)
