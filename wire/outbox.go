package wire

// OutboxReport describes an application's outbox table, with the rows that need a look.
type OutboxReport struct {
	OutboxStatus
	Rows []OutboxRow `json:"rows" doc:"The first 100 rows that are set aside."`
}

// OutboxRow is a row that could not be published.
type OutboxRow struct {
	Seq       int64  `json:"seq"`
	ID        string `json:"id"`
	Workspace string `json:"workspace"`
	Type      string `json:"type"`
	Error     string `json:"error"`
}

// OutboxRetry picks the rows to put back in line.
type OutboxRetry struct {
	IDs []string `json:"ids,omitzero" doc:"The default is every row that is set aside."`
}

// OutboxRetried answers an OutboxRetry.
type OutboxRetried struct {
	Retried int `json:"retried"`
}
