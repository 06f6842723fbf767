"""Run the Python examples of the manual: each page's in order, in an empty folder."""

import re
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]


def run_page(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    module = sys.modules["manual"] = type(sys)("manual")  # a saved class is found by its module
    with TemporaryDirectory() as folder, chdir(folder):
        for block in re.finditer(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            print(f"--- {page.name}", flush=True)
            padding = "\n" * text.count("\n", 0, block.start(1))  # errors give the page's line
            exec(compile(padding + block[1], str(page), "exec"), vars(module))


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[1:]]
    for page in chosen or [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
        run_page(page)
