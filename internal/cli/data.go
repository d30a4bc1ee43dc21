package cli

// DataCommands look after the data.
type DataCommands struct{}
