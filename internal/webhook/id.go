package webhook

import (
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strings"

	"go.jetify.com/typeid/base32"
)

// IDKind is the prefix of a TypeID.
type IDKind string

// The kinds of id that Hookline makes.
const (
	EndpointID     IDKind = "wh_"
	EventID        IDKind = "evt_"
	TestEventID    IDKind = "evt_test_"
	KeyID          IDKind = "key_"
	AttemptID      IDKind = "att_"
	ReplayID       IDKind = "rpl_"
	CancellationID IDKind = "cnl_"
	RequestID      IDKind = "req_"
)

// New makes an id that carries its row's tick, so that finding the row takes no index. The rest is random, which keeps
// the ids of separate installations apart.
func (k IDKind) New(t Tick) string { return string(k) + base32.Encode(uuidV7(t, rand.Uint64())) }

// Of makes the one id of a tick, for rows that do not store theirs.
func (k IDKind) Of(t Tick) string { return string(k) + base32.Encode(uuidV7(t, 0)) }

// Tick finds the tick in an id of this kind, written as a TypeID or as a UUID.
func (k IDKind) Tick(id string) (Tick, bool) {
	suffix, ok := strings.CutPrefix(id, string(k))
	if !ok {
		return 0, false
	}
	uuid, ok := parseUUID(suffix)
	if !ok {
		var err error
		if uuid, err = base32.Decode(suffix); err != nil {
			return 0, false
		}
	}
	head := binary.BigEndian.Uint64(uuid)
	return Tick(head>>16*1000 + head&0xfff), uuid[6]>>4 == 7
}

// uuidV7 follows RFC 9562, 6.2, method 1: the 12 bits after the milliseconds count the microseconds.
func uuidV7(t Tick, random uint64) (uuid [16]byte) {
	binary.BigEndian.PutUint64(uuid[:], uint64(t/1000)<<16|7<<12|uint64(t%1000))
	binary.BigEndian.PutUint64(uuid[8:], 1<<63|random>>2)
	return uuid
}

func newEventUUID(t Tick) string {
	uuid := uuidV7(t, rand.Uint64())
	h := hex.EncodeToString(uuid[:])
	return string(EventID) + h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
}

func parseUUID(text string) ([]byte, bool) {
	if len(text) != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' {
		return nil, false
	}
	uuid, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	return uuid, err == nil && len(uuid) == 16
}
