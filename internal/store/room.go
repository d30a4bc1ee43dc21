package store

import "os"

// Slack gives the bytes that a SQLite database can take on without more disk: its free pages, less the pages that are
// only in the write-ahead log so far and have yet to grow the file. It may be negative.
func (r Reader) Slack() (int64, error) {
	db, ok := r.store.db.(*sqlite)
	if !ok {
		return 0, nil
	}
	used, err := first(r, row.int, `SELECT (page_count - freelist_count) * page_size FROM pragma_freelist_count, pragma_page_count, pragma_page_size`)
	if err != nil {
		return 0, err
	}
	file, err := os.Stat(db.path)
	if err != nil {
		return 0, unavailable(err)
	}
	return file.Size() - used, nil
}
