package main

// decision is the data of decision.completed and decision.refused. It has no room for the question or the answer.
type decision struct {
	DecisionID  string  `json:"decision_id"`
	RequestID   string  `json:"request_id"`
	Created     int64   `json:"created"`
	Model       string  `json:"model"`
	Route       *string `json:"route"`
	Classes     []class `json:"classes"`
	Status      int     `json:"status"`
	RefusalCode *string `json:"refusal_code"`
	Usage       usage   `json:"usage_units"`
}

type class struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

type usage struct {
	InputTokens       int `json:"input_tokens"`
	CachedInputTokens int `json:"cached_input_tokens"`
	MediaTokens       int `json:"media_tokens"`
	CachedMediaTokens int `json:"cached_media_tokens"`
	LongInputTokens   int `json:"long_input_tokens"`
	MediaItems        int `json:"media_items"`
	ThoughtTokens     int `json:"thought_tokens"`
}

// streamClose is the data of stream.closed.
type streamClose struct {
	StreamID  string `json:"stream_id"`
	CloseCode int    `json:"close_code"`
	Reason    string `json:"reason"`
}
