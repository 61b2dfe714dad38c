"""A real nginx in front of a daemon."""
import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .client import answers
from .ports import LOOPBACK, free_port
from .waiting import eventually


@contextlib.contextmanager
def nginx(folder: Path, locations: str) -> Iterator[int]:
    """Serves `locations`, the inside of a server block, and gives its port."""
    port = free_port()
    scratch = "".join(f"{kind}_temp_path {folder};\n"
                      for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = folder / "nginx.conf"
    config.write_text(f"""
        daemon off; master_process off; pid {folder}/nginx.pid;
        events {{}}
        http {{
          access_log off;
          {scratch}
          server {{ listen {LOOPBACK}:{port}; location = /nginx-is-up {{ return 200; }} {locations} }}
        }}""")
    with subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-c", config]) as process:
        try:
            eventually(lambda: process.poll() is not None or answers(port, "/nginx-is-up"))
            assert process.poll() is None, "nginx refused its config"
            yield port
        finally:
            process.terminate()
