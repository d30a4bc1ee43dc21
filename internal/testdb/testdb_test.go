package testdb

import "testing"

func TestEveryDatabaseStartsEmptyAndIsDropped(t *testing.T) {
	t.Parallel()
	for range 2 {
		var database string
		t.Run("use", func(t *testing.T) {
			database = Postgres(t)
			check(t, execute(database, "CREATE TABLE made ()"))
		})
		if database != "" && execute(database, "SELECT") == nil {
			t.Error("the database outlived its test")
		}
	}
}

func TestStoppedServerComesBackWithItsCommits(t *testing.T) {
	t.Parallel()
	server := Start(t)
	check(t, execute(server.URL(), "CREATE TABLE kept ()"))
	server.Stop()
	if execute(server.URL(), "SELECT") == nil {
		t.Fatal("the stopped server answers")
	}
	server.Start()
	check(t, execute(server.URL(), "SELECT FROM kept"))
}

func TestPgBouncerReachesTheSameDatabase(t *testing.T) {
	t.Parallel()
	database := Postgres(t)
	check(t, execute(PgBouncer(t, database), "CREATE TABLE pooled ()"))
	check(t, execute(database, "SELECT FROM pooled"))
}
