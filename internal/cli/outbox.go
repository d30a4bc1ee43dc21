package cli

// OutboxCommands look after an application's outbox.
type OutboxCommands struct{}
