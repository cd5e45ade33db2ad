"""Installing each peer from its registry into a folder of its own, unless it is there already."""

import shutil
import subprocess
import sys
from pathlib import Path


def _run(*command: object) -> None:
    if subprocess.run(list(map(str, command)), stdout=sys.stderr, check=False).returncode:
        raise SystemExit(f"a peer could not be installed: {' '.join(map(str, command))}")


def _uv(*arguments: object) -> None:
    _run(sys.executable, "-m", "uv", "--quiet", *arguments)


def _environment(place: Path, python: str, *packages: str, without: str = "") -> Path:
    if not (place / "bin/python").exists():
        try:
            _uv("venv", "--python", python, place)
            _uv("pip", "install", "--compile-bytecode", "--python", place, *packages)
            if without:
                _uv("pip", "uninstall", "--python", place, without)
        except BaseException:
            shutil.rmtree(place, ignore_errors=True)
            raise
    return place / "bin"


def django_wiki(folder: Path) -> Path:
    return _environment(folder / "django-wiki", sys.executable, "wiki==0.13.*", "gunicorn") / "python"


def basic_memory(folder: Path) -> Path:
    """Without `sqlite-vec` it searches by keyword, as Crystalline does."""
    programs = _environment(folder / "basic-memory", "3.12", "basic-memory==0.24.*", without="sqlite-vec")
    return programs / "basic-memory"


def _npm(place: Path, name: str, version: str) -> Path:
    if not (program := place / "node_modules/.bin" / name).exists():
        _run("npm", "install", "--silent", "--prefix", place, f"{name}@{version}")
    return program


def rulesync(folder: Path) -> Path:
    return _npm(folder / "rulesync", "rulesync", "17")
