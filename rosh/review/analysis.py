"""What the optional models say about a line. They inform the person, and never approve."""

import asyncio
import ipaddress
import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from rosh.base.terms import Risk
from rosh.base.text import escape_rows
from rosh.review.config import Classifier, Config, Explainer
from rosh.review.explanation import SAFE_RO, SAFE_RW, UNKNOWN, UNSAFE, worst
from rosh.review.models import CallError


@dataclass(frozen=True)
class Rating:
    label: Risk
    confidence: float
    probabilities: Mapping[str, float]


def label_for(probabilities: Mapping[str, float], confidence: float, limits: Classifier) -> Risk:
    """The label for a classifier's answer, by the thresholds in the configuration."""
    if probabilities[UNSAFE] >= limits.unsafe:
        return UNSAFE
    if confidence < limits.confidence:
        return UNKNOWN
    larger: Risk = SAFE_RO if probabilities[SAFE_RO] > probabilities[SAFE_RW] else SAFE_RW
    return larger if probabilities[larger] >= limits.safe else UNKNOWN


class Analysis:
    """Both calls for one line. Each of `prose` and `rating` is None until its call has ended."""

    def __init__(
        self, masked: str, offline_label: Risk, config: Config, environment: Mapping[str, str]
    ) -> None:
        self.config = config
        self.offline_label = offline_label
        self.prose: str | CallError | None = None
        self.rating: Rating | CallError | None = None
        self._line = escape_rows(masked)
        self._environment = environment

    @property
    def label(self) -> Risk:
        """The classifier can settle an unknown label or raise a known one, but lower none."""
        labels = [self.offline_label]
        if isinstance(self.rating, Rating):
            labels.append(self.rating.label)
        known: list[Risk] = [label for label in labels if label != UNKNOWN]
        return worst(known) if known else UNKNOWN

    @property
    def blocked(self) -> bool:
        return self.config.auto_block_unsafe and self.label == UNSAFE

    async def run(self, changed: Callable[[], None] = lambda: None) -> None:
        calls = [asyncio.ensure_future(call) for call in (self.explain(), self.rate())]
        for call in calls:
            call.add_done_callback(lambda _: changed())
        await asyncio.gather(*calls)

    async def explain(self) -> None:
        if settings := self.config.explainer:
            settings = replace(settings, language=settings.language or self.config.language)
            try:
                self.prose = await self._call("explain", settings)
            except CallError as error:
                self.prose = error

    async def rate(self) -> None:
        if settings := self.config.classifier:
            try:
                result = await self._call("classify", settings)
                self.rating = Rating(label_for(**result, limits=settings), **result)
            except CallError as error:
                self.rating = error

    async def _call(self, kind: str, settings: Explainer | Classifier) -> Any:
        key = self._environment.get(settings.api_key_env, "").strip()
        if settings.api_key_env and not key:
            raise CallError(f"the variable {settings.api_key_env} is not set")
        if not all("!" <= character <= "~" for character in key):
            raise CallError(f"the key in {settings.api_key_env} holds a space or is not ASCII")
        line = self._line.replace(key, "***") if len(key) >= 8 else self._line
        call = json.dumps({**asdict(settings), "key": key, "line": line}).encode()
        process = None
        try:
            # A client's own time-out is for each read, so a slow, steady answer would outlast it.
            async with asyncio.timeout(settings.timeout):
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-I", "-m", "rosh.review.models", kind),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.DEVNULL,
                    env=_client_environment(self._environment, settings.base_url),
                    start_new_session=True,
                )
                reply = json.loads((await process.communicate(call))[0])
        except TimeoutError:
            raise CallError(f"no answer within {settings.timeout:g} s") from None
        except (OSError, ValueError) as error:
            raise CallError(f"its client could not be run ({error})") from None
        finally:
            if process and process.returncode is None:
                process.kill()
                await process.communicate()
        if "error" in reply:
            raise CallError(reply["error"])
        return reply["result"]


def _client_environment(environment: Mapping[str, str], url: str) -> dict[str, str]:
    """Without the variables that would add other keys, or take a local call through a proxy."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
        local = address.is_loopback or address.is_unspecified
    except ValueError:
        local = f".{host}".endswith(".localhost")
    return {
        name: value
        for name, value in environment.items()
        if not name.startswith(("OPENAI_", "TYPESAFE_"))
        and not (local and name.lower().endswith("_proxy"))
    }
