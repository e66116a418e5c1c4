from benchmarks.usage import usage_of


def test_a_commands_peak_memory_leaves_out_the_benchmarks_own():
    ballast = b"x" * 200_000_000

    usage = usage_of("--help")

    assert "audit" in usage.output
    assert 1 < usage.megabytes < len(ballast) / 1e6
