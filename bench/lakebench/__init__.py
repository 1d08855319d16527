"""The benchmarks behind docs/performance.md. They borrow the tests' servers."""
