"""Copy the samples out of a release's docs and docstrings: python write.py COMMIT

Run this after a release, and never edit its output. test_last_release.py runs the samples.
"""

import ast
import doctest
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=FOLDER.parents[3], text=True)


def examples_in(source):
    documented = (
        n for n in ast.walk(ast.parse(source)) if hasattr(n, "name") and hasattr(n, "body")
    )
    for node in documented:
        text = "" if isinstance(node, ast.ExceptHandler) else ast.get_docstring(node) or ""
        if doctest.DocTestParser().get_examples(text):
            yield f"## {node.name}\n\n{text[text.index('>>>') :]}\n"


def write(commit):
    for old in FOLDER.glob("*.txt"):
        old.unlink()
    examples = []
    for name in git("ls-tree", "-r", "--name-only", commit).split():
        if re.fullmatch(r"README\.md|docs/[\w-]+\.md", name):
            page = git("show", f"{commit}:{name}")
            if samples := re.findall(r"```(?:python|py|go)\n.*?```\n", page, re.DOTALL):
                (FOLDER / f"{Path(name).stem}.txt").write_text("\n".join(samples))
        elif re.fullmatch(r"python/trackgraph/.*\.py", name):
            examples += examples_in(git("show", f"{commit}:{name}"))
    (FOLDER / "docstrings.txt").write_text("\n".join(examples))


if __name__ == "__main__":
    write(sys.argv[1])
