package outbox

import (
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hookline-dev/hookline/internal/strictjson"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

const (
	batchRows  = wire.MaxBatchEvents
	batchBytes = 4 << 20 // a batch ends with the row that reaches this
	maxText    = 2000    // past every limit on a text column, so a value that is cut is still refused
)

// row is a waiting row, and why it can never be published once that is known.
type row struct {
	seq    int64
	size   int // of the data
	event  wire.Publish
	reason string
}

// selectBatch goes from row to row because a size is known only once the data is unpacked: a running sum over a
// thousand large rows would unpack them all to return four.
const selectBatch = `WITH RECURSIVE batch AS (
		(SELECT o.*, 1 AS n, 0::bigint AS before, octet_length(data::text) AS size
			FROM hookline_outbox o WHERE error IS NULL ORDER BY seq LIMIT 1)
		UNION ALL
		SELECT o.*, b.n + 1, b.before + b.size, octet_length(o.data::text) FROM batch b,
			LATERAL (SELECT * FROM hookline_outbox WHERE error IS NULL AND seq > b.seq ORDER BY seq LIMIT 1) o
			WHERE b.n < $1 AND b.before + b.size < $2
	) SELECT seq, left(id, $4), left(workspace, $4), left(type, $4), left(profile_id, $4), left(coalesce(ordering_key, ''), $4), at,
		size, CASE WHEN size <= $3 THEN data::text END FROM batch`

func (o *Outbox) read(ctx context.Context, limit int) ([]*row, error) {
	rows, _ := o.draining.Query(ctx, selectBatch, limit, batchBytes, wire.MaxBatchBytes, maxText)
	return pgx.CollectRows(rows, scanRow)
}

// scanRow makes the checks that the API makes while it reads a body. The publisher makes the others.
func scanRow(from pgx.CollectableRow) (*row, error) {
	var (
		r       row
		e       = &r.event
		profile pgtype.Text
		at      pgtype.Timestamptz
		data    []byte
	)
	if err := from.Scan(&r.seq, &e.ID, &e.Workspace, &e.Type, &profile, &e.OrderingKey, &at, &r.size, &data); err != nil {
		return nil, err
	}
	e.ProfileID, e.At.Time = profile.String, at.Time.UTC()
	var fault error
	switch {
	case e.ID == "":
		fault = webhook.Invalid("id", "is empty: give a value, or leave it out of the insert")
	case !webhook.IsName(e.Workspace):
		fault = webhook.CheckName("workspace", e.Workspace)
	case profile.Valid && e.ProfileID == "":
		fault = webhook.Invalid("profile_id", "is empty: give a value or NULL")
	case !utf8.ValidString(e.OrderingKey):
		fault = webhook.Invalid("ordering_key", "is not valid UTF-8: insert it as UTF-8")
	case at.InfinityModifier != pgtype.Finite || e.At.Year() < 1 || e.At.Year() > 9999:
		fault = webhook.Invalid("at", "must be within the years 1 to 9999")
	case r.size > wire.MaxBatchBytes:
		fault = webhook.Invalid("data", "has %d bytes, and no workspace allows more than %d: send less", r.size, wire.MaxBatchBytes)
	default:
		e.Data, fault = strictjson.Data(data)
	}
	if fault != nil {
		r.setAside(fault.Error())
	}
	return &r, nil
}

// setAside keeps the reason in ASCII. It may quote the row, and must fit a database of any encoding.
func (r *row) setAside(reason string) {
	var text strings.Builder
	for _, c := range reason {
		if text.Len() >= maxText {
			break
		}
		if c >= ' ' && c <= '~' {
			text.WriteRune(c)
		} else {
			text.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	r.reason = text.String()
}
