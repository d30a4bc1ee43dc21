package store

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hookline-dev/hookline/internal/webhook"
)

// The table seal_keys lists every key under which something may be sealed. Two settings let Rekey shorten it safely:
// "sealers" has the key with which each server seals, and "rekey" the key that a running Rekey moves to.

// sealers gives a key's fingerprint by node. The one server of a SQLite database is node 0.
type sealers map[webhook.Tick]string

// checkSealKeys runs at each start.
func (tx *Tx) checkSealKeys() error { return tx.enrolSealer(0) }

// enrolSealer refuses a ring that does not fit the data, and records with which key a node seals.
func (tx *Tx) enrolSealer(node webhook.Tick) error {
	if err := tx.requireSealKeys(); err != nil {
		return err
	}
	tx.noteSealKey()
	enrolled := sealers{}
	if tx.store.Shared() {
		var err error
		if enrolled, _, err = tx.memberSealers(); err != nil {
			return err
		}
	}
	enrolled[node] = tx.store.ring.IDs()[0]
	tx.saveSetting("sealers", encode(enrolled))
	return nil
}

func (r Reader) requireSealKeys() error {
	used, err := collect(r, text, `SELECT id FROM seal_keys`)
	for _, id := range used {
		if !slices.Contains(r.store.ring.IDs(), id) {
			return fmt.Errorf("the secret key does not fit this database, which needs the key with fingerprint %s: restore secret.key, or pass --secret-key", id)
		}
	}
	return err
}

// noteSealKey makes later starts demand this node's sealing key, and keeps a running Rekey from retiring it.
func (tx *Tx) noteSealKey() {
	id := tx.store.ring.IDs()[0]
	tx.w.exec(`INSERT INTO seal_keys VALUES ($1) ON CONFLICT DO NOTHING`, id)
	tx.w.exec(`DELETE FROM settings WHERE name = 'rekey' AND doc <> $1`, encode(id))
}

func (r Reader) sealers() (sealers, error) {
	enrolled, err := document[sealers](r, `SELECT doc FROM settings WHERE name = 'sealers'`)
	if enrolled == nil {
		return sealers{}, err
	}
	return *enrolled, err
}

// memberSealers leaves out the nodes that have gone.
func (r Reader) memberSealers() (sealers, []Node, error) {
	enrolled, err := r.sealers()
	nodes, nodesErr := r.Nodes()
	members := sealers{}
	for _, n := range nodes {
		members[n.Key] = enrolled[n.Key]
	}
	return members, nodes, errors.Join(err, nodesErr)
}
