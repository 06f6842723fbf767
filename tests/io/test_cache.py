import os
import subprocess
import sys

from grnjax.io import cache


def test_the_least_recently_used_code_goes_and_downloads_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_COMPILED_BYTES", 250)
    times = {"prior.tsv": (1, 1), "old-cache": (2, 2), "read-cache": (9, 1), "new-cache": (5, 5)}
    for name, read_and_written in times.items():
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, read_and_written)
    cache.trim_compiled(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == times.keys() - {"old-cache"}


def test_a_command_silently_replaces_a_truncated_entry(tmp_path):
    program = """if True:
        from grnjax.cli import app
        def command():
            import jax, warnings
            warnings.simplefilter("always")  # both give the same text
            double = jax.jit(lambda x: 2 * x)
            double(1.0)
            (entry,) = app.cache_folder().glob("jit__lambda*")
            for kept in 50, 0:
                entry.write_bytes(entry.read_bytes()[:kept])
                jax.clear_caches()
                assert double(1.0) == 2 and entry.stat().st_size > 50
        app.app = command
        app.main()
    """
    environment = {k: v for k, v in os.environ.items() if "CACHE" not in k}
    environment |= {"XDG_CACHE_HOME": str(tmp_path)}
    ran = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert ran.returncode == 0 and b"cache" not in ran.stderr, ran.stderr
