window.BENCHMARK_DATA = {
  "lastUpdate": 1767348000000,
  "entries": {"Benchmark": [
    {"commit": {"id": "b2b2b2b2", "message": "Cache the index\n\nIt is read often.", "timestamp": "2026-01-02T10:00:00+01:00"},
     "date": 1767348000000, "tool": "go",
     "benches": [
       {"name": "BenchmarkSort/n=8", "value": 250, "unit": "ns/op\t  64 B/op", "extra": "1000 times\n4 procs"},
       {"name": "BenchmarkSort/n=8 - ns/op", "value": 250, "unit": "ns/op", "extra": "1000 times\n4 procs"},
       {"name": "BenchmarkSort/n=8 - B/op", "value": 64, "unit": "B/op", "extra": "1000 times\n4 procs"}]},
    {"commit": {"id": "a1a1a1a1", "message": "Start", "timestamp": "2026-01-01T10:00:00Z"},
     "date": 1767349000000, "tool": "go",
     "benches": [{"name": "BenchmarkSort/n=8", "value": 500, "unit": "ns/op", "extra": "1000 times\n4 procs"}]}
  ]}
}
