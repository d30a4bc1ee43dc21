module github.com/hookline-dev/hookline/bench

go 1.26.0

replace github.com/hookline-dev/hookline => ../

require (
	github.com/hookline-dev/hookline v0.0.0
	github.com/jackc/pgx/v5 v5.14.1
	github.com/miekg/dns v1.1.73
	github.com/prometheus/procfs v0.23.0
	github.com/valyala/fasthttp v1.80.0
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.51.0
)

require (
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect
	github.com/klauspost/compress v1.20.4 // indirect
	github.com/molecule-man/go-brrr v1.3.1 // indirect
	github.com/valyala/bytebufferpool v1.0.0 // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)
