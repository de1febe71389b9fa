"""Lints the Dockerfile, builds both targets, and runs compose's own commands in them on the demo's town.

    python scripts/docker_check.py [--base IMAGE]

It needs no Docker engine, only root, buildah, hadolint and Compose v2. The containers run on the CPU.
"""

import argparse
import json
import os
import secrets
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from scripts.town import write_town

DOCKER = Path(__file__).resolve().parents[1] / "docker"
_HOST_USER = 4321  # not the images' own, and with no name in them


def compose_command() -> list[str] | None:
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version", "--short"], capture_output=True, text=True)
            if version.returncode == 0 and not version.stdout.startswith("1."):
                return command
    return None


def compose_services(*files: str, **variables: str) -> dict[str, Any]:
    """The services as Compose resolves them, which also validates the files."""
    if not (command := compose_command()):
        raise SystemExit("Docker Compose v2 is not installed.")
    command += ["--env-file", os.devnull, *(f"--file={DOCKER / name}" for name in files), "config", "--format", "json"]
    others = {name: value for name, value in os.environ.items() if not name.startswith("HOMEWORTH_")}
    return dict(json.loads(subprocess.check_output(command, env=others | variables))["services"])


def _buildah(*arguments: str) -> str:
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


def _run(service: dict[str, Any], command: list[str]) -> None:
    container = _buildah("from", "--pull-never", service["image"])
    options = ["--isolation=chroot", f"--user={service['user']}"]
    options += [f"--volume={volume['source']}:{volume['target']}" for volume in service["volumes"]]
    options += [f"--env={name}={value}" for name, value in service.get("environment", {}).items()]
    print(f"\n{service['image']}$ {' '.join(command)}", flush=True)
    try:
        subprocess.run(["buildah", "run", *options, container, "--", *command], check=True)
    finally:
        _buildah("rm", container)


def _until_healthy(service: dict[str, Any]) -> str:
    """A script that starts the service, stops it once its health check passes, and exits as it does."""
    # The container shares this machine's network, so the service is kept on loopback.
    serve = shlex.join([*service["entrypoint"], *service["command"], "--host", "127.0.0.1"])
    healthy = shlex.join(service["healthcheck"]["test"][1:])
    return f"{serve} & until {healthy} 2>/dev/null; do kill -0 $! || exit 1; sleep 1; done; kill $!; wait $!"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--base", help="a local image with Python 3.12 or newer, where none can be pulled")
    base = parser.parse_args().base
    subprocess.run(["hadolint", DOCKER / "Dockerfile"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        weights = Path(scratch, "weights")
        write_town(data, 280)
        weights.mkdir()
        for path in [Path(scratch), *Path(scratch).rglob("*")]:
            os.chown(path, _HOST_USER, _HOST_USER)
        variables = {
            "TOKEN": secrets.token_hex(),
            "DATA": str(data),
            "WEIGHTS": str(weights),
            "USER": f"{_HOST_USER}:{_HOST_USER}",
        }
        services = compose_services(
            "compose.yaml",
            "compose.cpu.yaml",
            COMPOSE_PROFILES="value",
            **{f"HOMEWORTH_{k}": v for k, v in variables.items()},
        )
        sizes = []
        for name, foreign in (("extract", "lightgbm"), ("train", "torch")):
            service = services[name]
            build = services[name]["build"]
            options = ["--isolation=chroot", "--layers", f"--target={build['target']}", f"--tag={service['image']}"]
            options += [f"--build-arg=BASE={base}"] if base else []
            subprocess.run(
                ["buildah", "bud", *options, f"--file={DOCKER / 'Dockerfile'}", build["context"]], check=True
            )
            sizes.append(f"{service['image']}: {_buildah('images', '--format={{.Size}}', service['image'])}")
            entrypoint = json.loads(_buildah("inspect", "--type=image", service["image"]))["OCIv1"]["config"][
                "Entrypoint"
            ]
            _run(service, ["python", "-c", f"import importlib.util as u; assert not u.find_spec('{foreign}')"])
            _run(service, [*entrypoint, *service["command"]])
        _run(services["serve"], ["sh", "-c", _until_healthy(services["serve"])])
        # One container runs at a time, so the page is tried on a model that needs no extractor.
        _run(services["train"], ["python", "-m", "train", "--listings", "listings.csv", "--no-store"])
        _run(services["value"], ["sh", "-c", _until_healthy(services["value"])])
        _run(services["train"], ["python", "-c", "import xgboost; assert xgboost.build_info()['USE_CUDA']"])
        if any((data / name).stat().st_uid != _HOST_USER for name in ("embeddings.h5", "model/metrics.json")):
            raise SystemExit("The outputs do not belong to the host's user.")
    print("\nAll four commands ran, and the host's user owns the store and the model.", *sizes, sep="\n")


if __name__ == "__main__":
    main()
