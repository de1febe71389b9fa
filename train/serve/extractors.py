"""Finds a model an extractor service: the one that the user named, or one that is started and looked after."""

import re
import secrets
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from shared.cli.output import Say
from shared.errors import InputError, Option
from shared.http.limits import TOKEN_VARIABLE, Limits
from shared.store.reader import Fingerprint
from train.data.extract_process import encoders_option, extract_failure, start_extract
from train.model.model import Model


@dataclass(frozen=True)
class Address:
    url: str
    token: str


class Extractor(Protocol):
    @property
    def running(self) -> bool:
        """As far as is known without asking it."""

    def address(self) -> Address:
        """Waits while it starts."""

    def failed_at(self, address: Address) -> None:
        """Told when it gave no answer there."""


@dataclass(frozen=True)
class GivenExtractor:
    """Whoever started it looks after it."""

    at: Address
    running = True

    def address(self) -> Address:
        return self.at

    def failed_at(self, address: Address) -> None:
        pass


def given_extractor(url: str, token: str) -> GivenExtractor:
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"[!-~]+", url):
        raise InputError(f'"{url}" is not a URL.', "Give one like ", Option("extractor", "http://127.0.0.1:8000"), ".")
    return GivenExtractor(Address(url.rstrip("/"), token))


class OwnExtractor:
    """A child process on loopback, under a token that nobody else knows. It stops when this process does."""

    def __init__(self, encoders: Mapping[str, Fingerprint], store: Path | None, limits: Limits, say: Say) -> None:
        self.encoders = encoders
        no_store = Path(tempfile.gettempdir(), f"homeworth-{secrets.token_hex()}.h5")  # nothing is ever uploaded
        body_mib = max(limits.body_mib, Limits.body_mib)  # a workbook's texts are larger than their request
        self._arguments = ["--attached", "--port=0", f"--store={no_store}", f"--max-body-mib={body_mib}"]
        self._arguments.append(encoders_option(encoders, store))
        self._say = say
        self._starting = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._address: Address | None = None
        self._closed = False

    @property
    def running(self) -> bool:
        return bool(self._address and self._process and self._process.poll() is None)

    def address(self) -> Address:
        with self._starting:
            if self._closed:
                raise OSError("The extractor has been stopped.")
            if not (self._address and self.running):
                self._address = None
                self._address = self._start()
            return self._address

    def failed_at(self, address: Address) -> None:
        with self._starting:
            if address == self._address:
                self._kill()

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _kill(self) -> None:
        """It has nothing to save."""
        if process := self._process:
            process.kill()
            process.wait()
            if process.stdin:
                process.stdin.close()

    def _start(self) -> Address:
        self._say("The extractor stopped, and is started again." if self._process else "Loading the model's encoders.")
        self._kill()
        token = secrets.token_hex()
        # A session of its own keeps Ctrl-C from it, as the requests in hand still need it.
        process = start_extract(
            "extract.serve", self._arguments, {TOKEN_VARIABLE: token}, stdin=subprocess.PIPE, start_new_session=True
        )
        self._process = process
        printed = []
        for line in process.stdout or ():
            if serving := re.fullmatch(r"Serving (.*) at (http://\S+)", line.strip()):
                self._say(f"The extractor runs {serving[1]}.")
                threading.Thread(target=self._relay, args=[process], daemon=True).start()
                return Address(serving[2], token)
            printed.append(line.strip())
        raise extract_failure(printed, process.wait())

    def _relay(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout
        with process.stdout as lines:
            for line in lines:
                if not line.startswith("Uploads go to"):
                    self._say(f"extractor: {line.rstrip()}")


class Extractors:
    def __init__(self, given: Extractor | None, store: Path | None, limits: Limits, say: Say) -> None:
        self._given = given
        self._store = store
        self._limits = limits
        self._say = say
        self._own: list[OwnExtractor] = []

    def for_model(self, model: Model) -> Extractor | None:
        """None if it needs no vectors. A retrained model keeps the process that has its encoders."""
        if not model.input_schema().blocks:
            return None
        if self._given:
            return self._given
        for own in self._own:
            if model.encoders.items() <= own.encoders.items():
                return own
        self._own.append(OwnExtractor(model.encoders, self._store or model.store, self._limits, self._say))
        return self._own[-1]

    def close(self, but: Extractor | None = None) -> None:
        for own in self._own:
            if own is not but:
                own.close()
        self._own = [own for own in self._own if own is but]
