package store

import (
	"context"
	"time"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// Shards is the number of parts in which nodes share the endpoints.
const Shards = 64

// ShardOf gives an endpoint's shard, by Fibonacci hashing.
func ShardOf(endpoint webhook.Tick) int { return int(uint64(endpoint) * 0x9e3779b97f4a7c15 >> 58) }

// Node is a member of the cluster. Its key is its epoch: a node that lost its lease joins again under a new one.
type Node struct {
	Key     webhook.Tick
	Name    string
	Leaving bool
	Expired bool
	Shards  uint64 // one bit each
}

const leaseEnd = `clock_timestamp() + $2 * interval '1 millisecond'`

// Join makes this process a member with no shards, for the time of a lease.
func (s *Store) Join(ctx context.Context, name string, lease time.Duration) (key webhook.Tick, err error) {
	err = s.Write(ctx, func(tx *Tx) error {
		key = tx.Tick()
		tx.w.exec(`INSERT INTO nodes VALUES ($1, $3, false, `+leaseEnd+`)`, key, lease.Seconds()*1000, name)
		tx.AfterCommit(func() { s.node.Store(int64(key)) })
		return tx.enrolSealer(key)
	})
	return key, err
}

// Renew extends a node's lease, on the database's clock and a connection of its own. It reports whether the node is
// still a member.
func (s *Store) Renew(ctx context.Context, node webhook.Tick, lease time.Duration, leaving bool) (member bool, err error) {
	db, _ := s.db.(*postgres)
	err = db.queryOn(ctx, db.leases, `UPDATE nodes SET leaving = $3, expires = `+leaseEnd+` WHERE key = $1 RETURNING key`,
		[]any{node, lease.Seconds() * 1000, leaving}, func(row) { member = true })
	return member, err
}

// Nodes lists the members, oldest first.
func (r Reader) Nodes() ([]Node, error) {
	return collect(r, func(r row) Node {
		return Node{Key: tick(r), Name: text(r), Leaving: r.int() == 1, Expired: r.int() == 1, Shards: uint64(r.int())}
	}, `SELECT key, name, leaving, expires < clock_timestamp(), (SELECT bit_or(1::bigint << shard) FROM shards WHERE node = key)
		FROM nodes ORDER BY key`)
}

// Node gives the key of this node, or 0 if it is not a member of a cluster. It cannot lose that during the transaction.
func (tx *Tx) Node() webhook.Tick { return tx.node }

// EvictExpired ends the membership of nodes whose lease has run out, which frees their shards.
func (tx *Tx) EvictExpired() { tx.w.exec(`DELETE FROM nodes WHERE expires < clock_timestamp()`) }

// Leave ends a node's membership.
func (tx *Tx) Leave(node webhook.Tick) { tx.w.exec(`DELETE FROM nodes WHERE key = $1`, node) }

// AssignShards gives shards to a node, or frees them for node 0.
func (tx *Tx) AssignShards(shards uint64, node webhook.Tick) {
	tx.w.exec(`UPDATE shards SET node = $2 WHERE ($1::bigint >> shard) & 1 = 1`, int64(shards), node)
}
