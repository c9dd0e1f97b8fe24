"""Where Prometheus is, and the credentials that it asks for."""

import html
import json
import re
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import quote, quote_plus, urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from migprobe.api.model import Model, Seconds, one_line

QUOTED_BYTES = 500
MASKED_LENGTH = 8
"""Any part of a secret that is this long is masked, since a server may echo only a part."""

HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
HeaderValue = Annotated[str, Field(pattern=r"^[!-~][ -~]*$")]
# Names that begin with two underscores are Prometheus's own.
LabelName = Annotated[str, Field(pattern=r"^([A-Za-z]|_[A-Za-z0-9])[A-Za-z0-9_]*$")]


class BasicAuth(Model):
    username_file: Path
    password_file: Path


class ClientCertificate(Model):
    certificate_file: Path
    key_file: Path


class PrometheusSettings(Model):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: str
    timeout: Seconds = 10
    """The time limit for one query, with its retries."""
    retries: int = Field(default=2, ge=0, le=5)
    headers: dict[HeaderName, HeaderValue] = {}
    matchers: dict[LabelName, str] = {}
    token_file: Path | None = None
    basic_auth: BasicAuth | None = None
    ca_file: Path | None = None
    client_certificate: ClientCertificate | None = None

    @field_validator("url")
    @classmethod
    def _a_base_url(cls, url: str) -> str:
        if "@" in url:
            raise ValueError(
                "must not hold a user or a password: use basicAuth in the chart, or --username-file"
            )
        if not re.fullmatch(r"https?://[^\s?#]+", url) or not _has_address(url):
            raise ValueError("expected http(s)://HOST[:PORT][/PREFIX], with no query")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.token_file and self.basic_auth:
            raise ValueError("choose a bearer token or basic auth, not both")
        if "authorization" in map(str.lower, self.headers):
            raise ValueError(
                "Authorization is no plain header: use bearerToken or basicAuth in the chart, "
                "or --token-file"
            )
        if (self.ca_file or self.client_certificate) and not self.url.startswith("https:"):
            raise ValueError("a CA or a client certificate needs an https:// URL")
        return self


def _has_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:  # its text would quote the URL
        return False


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def scrub(self, text: str) -> str:
        """A server's text as one short line, with the secrets masked."""
        text = _shortened(text, 8 * QUOTED_BYTES)
        hidden: set[int] = set()
        for form in {form for secret in self.secrets for form in _encodings(secret)}:
            size = min(len(form), MASKED_LENGTH)
            runs = {form[i : i + size] for i in range(len(form) - size + 1)}
            for i in range(len(text)):
                if text[i : i + size] in runs:
                    hidden.update(range(i, i + size))
        kept = (
            character if i not in hidden else "" if i - 1 in hidden else "***"
            for i, character in enumerate(text)
        )
        return one_line(_shortened("".join(kept), QUOTED_BYTES), QUOTED_BYTES)


def _shortened(text: str, limit: int) -> str:
    """The start and end of the text: VictoriaMetrics quotes the whole query before the cause."""
    half = (limit - len(" ... ")) // 2
    return text if len(text) <= limit else f"{text[:half]} ... {text[-half:]}"


def _encodings(secret: str) -> set[str]:
    escaped = json.dumps(secret)[1:-1], repr(secret.encode())[2:-1], html.escape(secret)
    return {secret, quote(secret, safe=""), quote_plus(secret), *escaped}


def read_credentials(settings: PrometheusSettings) -> Credentials:
    """The current credentials. The kubelet replaces the files when a token or a Secret rotates."""
    if settings.token_file:
        token = _read(settings.token_file).strip()
        if not re.fullmatch("[!-~]+", token):
            raise ValueError(f"{settings.token_file} does not hold a token on one line")
        return Credentials({"Authorization": f"Bearer {token}"}, (token,))
    if auth := settings.basic_auth:
        username, password = _read(auth.username_file), _read(auth.password_file)
        pair = b64encode(f"{username}:{password}".encode()).decode()
        # Some gateways take an API key as the user name, with no password.
        return Credentials({"Authorization": f"Basic {pair}"}, (pair, password or username))
    return Credentials()


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8").rstrip("\r\n")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text") from None
