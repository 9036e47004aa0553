"""Build the Lambda assets without Docker. The same inputs give the same bytes."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from engrain_core.storage.adapters.models import fetch_model

ROOT = Path(__file__).resolve().parent.parent

# The runtime in infra/engrain_cdk/functions.py: Amazon Linux 2023 has glibc 2.34.
PYTHON = "3.13"
PLATFORMS = {"x86_64": "x86_64-manylinux_2_34", "arm64": "aarch64-manylinux_2_34"}

# Lambda's limit on a function and all its layers, unzipped.
LIMIT_BYTES = 250 * 1024 * 1024

# botocore describes over 400 services. These are the ones that a function can call.
AWS_SERVICES = {
    "bedrock-runtime",
    "dynamodb",
    "events",
    "kms",
    "s3",
    "secretsmanager",
    "sqs",
    "sts",
    "xray",
}

NEVER_IMPORTED = (
    "**/tests",
    "**/*.pyi",
    "onnxruntime/capi/libonnxruntime.so*",  # the Python module holds its own copy
    "onnxruntime/quantization",
    "onnxruntime/tools",
    "onnxruntime/transformers",
    # Scripts name this machine's Python, and each RECORD holds their hashes.
    "bin",
    "*.dist-info/RECORD",
    ".lock",
)

DEPENDENCY_INPUTS = ("pyproject.toml", "constraints.txt", "layers/excluded.txt", "layers/build.py")
MODEL_INPUTS = (
    "layers/core/engrain_core/storage/adapters/models/files.py",
    "layers/core/engrain_core/storage/settings.py",
)


class TooLargeError(Exception):
    pass


def build(assets: Path, architecture: str) -> int:
    """Write `assets`/layers and `assets`/functions, and return the largest function's size."""
    layers = assets / "layers"
    install = partial(_install_dependencies, PLATFORMS[architecture])
    _when_changed(layers / "dependencies", DEPENDENCY_INPUTS, install, architecture)
    _when_changed(layers / "model", MODEL_INPUTS, _fetch_model)
    _when_changed(layers / "core", ["layers/core", "sdk/python/engrain"], _copy_core)
    _when_changed(assets / "functions", ["functions"], _copy_functions)
    return check_size(assets)


def check_size(assets: Path) -> int:
    layers = {path.name: _size(path) for path in sorted((assets / "layers").glob("*/"))}
    total = sum(layers.values()) + max(map(_size, (assets / "functions").glob("*/")))
    if total > LIMIT_BYTES:
        shares = ", ".join(f"{name} {_megabytes(size)}" for name, size in layers.items())
        raise TooLargeError(
            f"A function with its layers is {_megabytes(total)} ({shares}), and Lambda allows "
            f"{_megabytes(LIMIT_BYTES)}. Add what no function imports to layers/excluded.txt."
        )
    return total


def _install_dependencies(platform: str, layer: Path) -> None:
    packages = layer / "python"
    _uv(
        *("pip", "install", "--quiet", "--python", sys.executable, "--target", packages),
        *("--python-version", PYTHON, "--python-platform", platform, "--only-binary", ":all:"),
        *("--requirements", "pyproject.toml", "--extra", "aws"),
        *("--link-mode", "copy"),
        *("--constraints", "constraints.txt", "--excludes", "layers/excluded.txt"),
    )
    services = (packages / "botocore" / "data").glob("*/")
    unused = [path for path in services if path.name not in AWS_SERVICES]
    for path in unused + [path for pattern in NEVER_IMPORTED for path in packages.glob(pattern)]:
        _remove(path)
    _compile(layer)


def _fetch_model(layer: Path) -> None:
    fetch_model(layer / "model")


def _copy_core(layer: Path) -> None:
    _copy_source(ROOT / "layers" / "core", layer / "python")
    # The tools at /v1/mcp call the API through the SDK.
    _copy_source(ROOT / "sdk" / "python" / "engrain", layer / "python" / "engrain")
    _compile(layer)


def _copy_functions(folder: Path) -> None:
    _copy_source(ROOT / "functions", folder)


def _copy_source(source: Path, target: Path) -> None:
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))


def _compile(layer: Path) -> None:
    """Lambda cannot cache bytecode, so without this each cold start would compile its imports."""
    _uv(
        *("run", "--quiet", "--no-project", "--python", PYTHON),
        # Unchecked, because zipping an asset resets the times that Python would compare.
        *("python", "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash"),
        *("-s", layer, "-p", "/opt", layer),
    )


def _uv(*arguments: str | Path) -> None:
    # uv fetches this Python if it finds none. pyenv shows it only when asked by version.
    environment = {**os.environ, "PYENV_VERSION": PYTHON, "PYTHONHASHSEED": "0"}
    subprocess.run([find_uv_bin(), *arguments], cwd=ROOT, env=environment, check=True)


def _when_changed(
    folder: Path, inputs: Iterable[str], make: Callable[[Path], None], variant: str = ""
) -> None:
    stamp, fingerprint = folder.with_suffix(".sha256"), _fingerprint(inputs) + variant
    if folder.exists() and stamp.exists() and stamp.read_text() == fingerprint:
        return
    _remove(stamp)
    _remove(folder)
    make(folder)
    # Lambda runs as another user, so a strict umask here would make the files unreadable there.
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    stamp.write_text(fingerprint)


def _fingerprint(inputs: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in inputs:
        for path in sorted([ROOT / name, *(ROOT / name).rglob("*")]):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.relative_to(ROOT).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _megabytes(size: int) -> str:
    return f"{size / 1024 / 1024:.0f} MB"


def _architecture_in(settings: Path) -> str:
    try:
        chosen = tomllib.loads(settings.read_text(encoding="utf-8-sig")).get(
            "architecture", "x86_64"
        )
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{settings}: {error}") from error
    if chosen not in tuple(PLATFORMS):
        raise ValueError(f"{settings}: architecture must be {' or '.join(PLATFORMS)}")
    return str(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "lambda")
    parser.add_argument("--settings", type=Path, default=ROOT / "infra" / "settings.toml")
    arguments = parser.parse_args()
    assets = arguments.out.resolve()
    try:
        size = build(assets, _architecture_in(arguments.settings))
    except (TooLargeError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    sys.stdout.write(f"Built {assets}: {_megabytes(size)} of {_megabytes(LIMIT_BYTES)}.\n")


if __name__ == "__main__":
    main()
